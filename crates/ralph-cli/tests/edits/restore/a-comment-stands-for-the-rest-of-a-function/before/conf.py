def settings(name):
    table = {}
    table["retries"] = 3
    table["host"] = name
    table["port"] = 8080
    table["paths"] = ["/a", "/b"]
    table["verbose"] = False
    table["colour"] = "auto"
    return table
