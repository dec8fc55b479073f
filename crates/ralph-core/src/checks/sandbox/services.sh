# shellcheck shell=bash
# Starts a job's services. Each has a number, a temporary folder of its own, and a log beside that.

# as_service NUMBER COMMAND. Debian keeps PostgreSQL's server programs off the PATH.
as_service() {
    local folder=$TMPDIR/service-$1
    TMPDIR=$folder PATH=$PATH$(printf ':%s' /usr/lib/postgresql/*/bin) bash -c "$2" >>"$folder.log" 2>&1
}

# give_up NUMBER MESSAGE
give_up() {
    printf '%s Its last lines:\n' "$2"
    tail -n 15 "$TMPDIR/service-$1.log"
    exit 1
}

# new_folder NUMBER [FOLDER TO COPY]
new_folder() {
    local folder=$TMPDIR/service-$1
    rm -rf "$folder" "$folder.failed"
    : >"$folder.log"
    if [ $# = 2 ]; then cp -Rp "$2" "$folder"; else mkdir "$folder"; fi || exit
}

# start_service NUMBER COMMAND. A command that ends well may have left its server in the background.
start_service() {
    { as_service "$1" "$2" || : >"$TMPDIR/service-$1.failed"; } >/dev/null 2>&1 &
}

listens() { (: <"/dev/tcp/127.0.0.1/$1" || : <"/dev/tcp/::1/$1") 2>/dev/null; }

# await_service NUMBER PORT READY SECONDS MESSAGE
await_service() {
    local end=$((SECONDS + $4))
    until listens "$2" && as_service "$1" "$3"; do
        if [ -e "$TMPDIR/service-$1.failed" ] || [ "$SECONDS" -ge "$end" ]; then give_up "$1" "$5"; fi
        sleep 0.02
    done
}

# PostgreSQL gives back its shared memory on SIGQUIT, and saves nothing. Most other servers ignore it here.
release_services() {
    trap '' QUIT
    kill -QUIT 0
    sleep 0.1
}
