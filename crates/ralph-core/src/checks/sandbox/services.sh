# shellcheck shell=bash
# Functions that start a job's services. Each service has a number, a temporary folder and a log file.

# as_service NUMBER COMMAND: runs COMMAND with the service's folder and log. Debian keeps PostgreSQL off the PATH.
as_service() {
    local folder=$TMPDIR/service-$1
    TMPDIR=$folder PATH=$PATH$(printf ':%s' /usr/lib/postgresql/*/bin) bash -c "$2" >>"$folder.log" 2>&1
}

# give_up NUMBER MESSAGE: prints MESSAGE and the end of the service's log, and fails the job.
give_up() {
    printf '%s Its last lines:\n' "$2"
    tail -n 15 "$TMPDIR/service-$1.log"
    exit 1
}

# new_folder NUMBER [SOURCE]: gives the service an empty folder, or a copy of SOURCE.
new_folder() {
    local folder=$TMPDIR/service-$1
    rm -rf "$folder" "$folder.failed"
    : >"$folder.log"
    if [ $# = 2 ]; then cp -Rp "$2" "$folder"; else mkdir "$folder"; fi || exit
}

# start_service NUMBER COMMAND: a COMMAND that exits with 0 has not failed, since its server may be a daemon.
start_service() {
    { as_service "$1" "$2" || : >"$TMPDIR/service-$1.failed"; } >/dev/null 2>&1 &
}

listens() { (: <"/dev/tcp/127.0.0.1/$1" || : <"/dev/tcp/::1/$1") 2>/dev/null; }

# await_service NUMBER PORT READY SECONDS MESSAGE: waits until PORT is open and the command READY succeeds.
await_service() {
    local end=$((SECONDS + $4))
    until listens "$2" && as_service "$1" "$3"; do
        if [ -e "$TMPDIR/service-$1.failed" ] || [ "$SECONDS" -ge "$end" ]; then give_up "$1" "$5"; fi
        sleep 0.02
    done
}

# On SIGQUIT, PostgreSQL frees its shared memory without saving. Most other background servers ignore the signal.
release_services() {
    trap '' QUIT
    kill -QUIT 0
    sleep 0.1
}
