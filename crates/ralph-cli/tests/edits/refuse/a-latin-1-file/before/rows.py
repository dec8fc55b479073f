# -*- coding: latin-1 -*-
# café
def limit():
    return 10


def label():
    return 'rows'
