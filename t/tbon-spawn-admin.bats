#!/usr/bin/env bats
# tbon-spawn as an administrator uses it: shells, jobs, gathered output, safe changes, interrupts.
# shellcheck disable=SC2016
load common
load spawn
load sshd

teardown() {
    sshd_stop
}

@test "a background job lives on, and may write after its command has ended" {
    job='until [ -e go ]; do sleep 0.05; done; echo late && echo late >&2 && echo lived >> lived'
    run -0 --separate-stderr tbon-spawn -n 1 "nohup sh -c '$job' > /dev/null 2>&1 &"
    equal "${stderr?}" ''
    run -0 --separate-stderr tbon-spawn -n 2 "nohup sh -c '$job' & echo started"
    contains "$stderr" 'localhost:[0-1]: a job goes on in the background'
    touch go
    eventually has_lines lived 3
}

@test "a filter in the background may finish the command's output" {
    run -0 --separate-stderr tbon-spawn -n 2 -N 'exec > >(sleep 0.7; cat); echo 1'
    equal "$output$stderr" 1 1
    run -0 --separate-stderr tbon-spawn -n 1 -N --stdin all 'sleep 20 <&0 & echo 1' <<< ''
    contains "$stderr" 'a job goes on in the background'
}

@test "the time for which a reader keeps a command waiting is not the command's" {
    tbon-spawn -n 2 -u 2 -N seq 300000 2> err | { sleep 3 && wc -l > count; }
    equal "$(cat err count)" 600000
}

@test "failed leaves stay known through --stdin split" {
    run -3 tbon-spawn -n 3 -o part.rec 'echo 1 | tbon-cat --to rec; test $TBON_RANK != 1'
    fails 3 'localhost:1' tbon-spawn -n 2 --stdin split -r 'tbon-reduce sum:1' cat < part.rec
}

@test "commands run in bash, unless --shell chooses" {
    equal "$(tbon-spawn -N -n 1 'false &> /dev/null && echo well || echo broken')" broken
    equal "$(tbon-spawn -N -n 1 --shell dash 'echo "${BASH_VERSION-none}"')" none
    fails 1 'cannot start nosuch' tbon-spawn -n 1 --shell nosuch true
    mkdir bare
    equal "$(PATH=$PWD/bare "$TBON_BUILD/bin/tbon-spawn" -N -n 1 'echo $0')" /bin/sh
}

@test "--file keeps the mode and the time" {
    install -m 644 /dev/null conf
    touch -d @1000000000 conf
    equal "$(tbon-spawn -N -n 1 --file conf 'stat -c "%a %Y" $TBON_FILES/conf')" '644 1000000000'
}

@test "two runs on a held tree each read their own file, and later runs see all" {
    tbon-spawn --hold tree -n 1 --idle 20
    mkdir a b && echo first > a/data && echo second > b/data && echo more > a/other
    tbon-spawn --via tree -N --file a/data --file a/other \
        'touch began; until [ -e go ]; do sleep 0.02; done; cat $TBON_FILES/data' > first 3>&- &
    eventually test -e began
    equal "$(tbon-spawn --via tree -N --file b/data 'cat $TBON_FILES/data')" second
    touch go
    awaited $! 0
    equal "$(cat first)" first
    equal "$(tbon-spawn --via tree -N 'cat $TBON_FILES/*')" second more
    tbon-spawn --via tree --close
}

@test "files that a crash left behind are swept by the next run" {
    export TMPDIR=$PWD
    echo x > data
    run -1 tbon-spawn -n 1 --file data 'kill -9 $(pgrep -P $PPID tbon-guard) $PPID'
    compgen -G 'tbon-*/tbon-run-*/data'
    tbon-spawn -n 1 true
    run ! compgen -G 'tbon-*/tbon-run-*'
}

@test "equal lines on stderr are folded, and each host's keep their order and number" {
    equal "$(tbon-spawn -n 40 -k 8 'echo one >&2; echo one >&2; [ $TBON_RANK != 7 ] || echo odd >&2' 2>&1)" \
        'localhost:[0-39]: one' 'localhost:[0-39]: one' 'localhost:7: odd'
    equal "$(tbon-spawn -n 3 -f 1 'if [ $TBON_RANK = 1 ]; then printf "b\na\n"; else printf "a\nb\n"; fi >&2' 2>&1)" \
        'localhost:[0,2]: a' 'localhost:[0-2]: b' 'localhost:1: a'
}

@test "a line on stderr does not wait for the run to end" {
    tbon-spawn -n 2 '[ $TBON_RANK = 0 ] || { echo oh >&2; until [ -s said ]; do sleep 0.05; done; }' 2> said
}

@test "-b shows equal outputs once, and a different status is a different class" {
    run -3 --separate-stderr tbon-spawn -b -n 6 -k 2 'echo a; [ $TBON_RANK != 1 ] || echo b; [ $TBON_RANK != 4 ]'
    rule=---------------
    equal "$output" $rule 'localhost:[0,2-3,5] (4)' $rule a $rule localhost:1 $rule a b \
        $rule 'localhost:4: exit 1' $rule a
    equal "$(tbon-spawn -b -n 2 true)" ''
}

@test "--diff shows how the others differ from the commonest output" {
    equal "$(tbon-spawn --diff -n 3 'seq 2; [ $TBON_RANK = 0 ] && echo x || echo 3')" \
        '--- localhost:[1-2] (2)' '+++ localhost:0' '@@ -3 +3 @@' -3 +x
    equal "$(tbon-spawn --diff -n 3 seq 2)" ''
}

@test "--report has a row for every host, and JSON means it for text" {
    command='seq $TBON_RANK; echo e >&2; exit $TBON_RANK'
    run -3 --separate-stderr tbon-spawn --report -n 3 "$command"
    equal "$output" host,state,exit,stdout,stderr localhost:0,ok,0,,e localhost:1,failed,1,1,e \
        'localhost:2,failed,2,"1' '2",e'
    run -1 --separate-stderr tbon-spawn --rsh false -w a --to json uptime
    equal "$output" '{"host":"a","state":"unreachable","exit":null,"stdout":"","stderr":""}'
    run -1 --separate-stderr tbon-spawn --rsh false -w a --to prom uptime
    contains "$output" 'exit{host="a",state="unreachable"} 255'
    tbon-spawn -n 2 -o said.prom '[ $TBON_RANK = 0 ] && echo 5 || echo oops'
    contains "$(cat said.prom)" 'stdout{host="localhost:0",state="ok",text=""} 5'
    contains "$(cat said.prom)" 'exit{host="localhost:1",state="ok",text="oops"} 0'
    tbon-spawn -n 1 -o said.json echo '\"a\"'
    contains "$(cat said.json)" '"stdout":"\"a\""'
}

@test "--max-failures starts no more, and the others are skipped and in --failed" {
    run -3 --separate-stderr tbon-spawn -n 9 -k 2 -f 1 --max-failures 2 --failed again --stats nodes \
        'echo $TBON_RANK >> ran; [ $((TBON_RANK % 2)) = 0 ]'
    equal "$(cat ran)" 0 1 2 3
    contains "$stderr" 'failed (exit 1): localhost:[1,3]; skipped: localhost:[4-8]'
    equal "$(cut -d: -f2 again)" 1 3 4 5 6 7 8
    equal "$(columns nodes state | grep -c skipped)" 5
    fails 1 'skipped: localhost:[1-2]' tbon-spawn -n 3 --max-failures 1 false
}

@test "--ok-exit makes statuses count as success" {
    equal "$(tbon-spawn -n 3 --ok-exit 1-2 -r 'tbon-reduce count' --to csv 'seq $((TBON_RANK - 1)); exit $TBON_RANK')" count 1
    fails 3 'did not succeed: failed (exit 2): localhost:2' tbon-spawn -n 3 --ok-exit 0,1 'exit $TBON_RANK'
}

@test "-S gives the largest status, and -u is --timeout" {
    run -6 tbon-spawn -S -n 4 'exit $((TBON_RANK * 2))'
    run -0 tbon-spawn -S -n 2 -t 5 true
    fails 255 'timeout: localhost:0' tbon-spawn -S -n 1 -u 0.1 sleep 600
}

@test "an interrupt shows what -b has, names who was cut off and who never began, and writes the files" {
    echo stale > again
    env --default-signal=INT tbon-spawn -n 5 -k 2 -b -f 1 --failed again --stats nodes \
        'echo done; [ $TBON_RANK != 2 ] || { sleep 0.1; echo $$ > pids; exec sleep 600; }' > out 2> err 3>&- &
    eventually test -s pids
    kill -INT $!
    awaited $! 130
    eventually all_gone pids
    equal "$(grep localhost out)" 'localhost:[0-1] (2)' 'localhost:2: interrupted'
    contains "$(cat err)" 'interrupted: localhost:2; skipped: localhost:[3-4]'
    equal "$(cat again)" localhost:2 localhost:3 localhost:4
    equal "$(columns nodes rank,state | grep -v '^,')" 0,ok 1,ok 2,interrupted 3,skipped 4,skipped
}

@test "an interrupted run gives no reduced result" {
    tbon-spawn -n 3 -r 'tbon-reduce count' --to csv 'seq 3; [ $TBON_RANK != 2 ] || { touch began; sleep 600; }' > out 3>&- &
    eventually test -e began
    kill $!
    awaited $! 143
    [ ! -s out ]
}

@test "on a terminal, no command means a prompt, on one tree" {
    said=$(printf '%s\n' 'echo $PPID >> roots' 'echo $((6 * 7)); echo $PPID >> roots' |
        script -qec 'tbon-spawn -n 1' /dev/null)
    contains "$said" 'localhost:0: 42'
    equal "$(uniq -c roots | awk '{ print $1 }')" 2
    eventually all_gone roots
}

@test "at the prompt a command may take several lines, and cd lasts, also where it fails" {
    mkdir -p 0/logs 1
    printf '%s\n' 'if false; then' 'touch ran' 'fi' 'cat > note << END' 'touch ran' END $'\e[A; touch ran' \
        'cd $TBON_RANK' 'cd typo' 'cd logs # not on 1' "touch \\" here "cd $PWD" 'touch back$TBON_RANK' |
        script -qec 'tbon-spawn -n 2' /dev/null
    equal "$(find . -type f | sort)" ./0/logs/here ./back0 ./back1 ./note
}

@test "at the prompt a cd among other commands lasts too, and what cannot last is said" {
    mkdir -p 'a/b;c' d
    said=$(printf '%s\n' 'cd a && false' 'touch 1' "cd 'b;c'; cd .. # cd d" 'touch 2' \
        'mkdir new 2>&1 && cd new' 'touch 3' '(cd ..; true); echo "; cd .."; cd .. | cat' 'touch 4' \
        'cat << "E"; cd ..' 'cd /' E 'echo $((1 << 2)); cd new' 'case a in a) cd .. ;; esac' \
        'for i in 1; do cd ..; done' 'x=..; cd $x' 'cd typo; true' 'D=/x E="a b"' 'export D' 'D=5 touch 5' |
        script -qec 'tbon-spawn -n 1' /dev/null)
    equal "$(find . -type f | sort)" ./a/1 ./a/2 ./a/new/{3,4,5}
    equal "$(grep -c 'does not last' <<< "$said") $(grep -c 'not run' <<< "$said")" '4 2'
}

@test "at the prompt, cd - goes back to the folder before" {
    mkdir a b
    printf '%s\n' "cd $PWD/a" "cd $PWD/b" 'cd -' 'touch 1' 'cd - && touch 2' 'touch 3' \
        "cd $PWD; touch 4; cd -" 'touch 5' | script -qec 'tbon-spawn -n 1' /dev/null
    equal "$(find . -type f | sort)" ./4 ./a/1 ./b/{2,3,5}
}

@test "a number with blanks around it is a number in prom" {
    contains "$(tbon-spawn -n 1 --to prom 'echo "  42 "')" 'stdout{host="localhost:0",state="ok"} 42'
}

@test "an option of pdsh or clush that we lack names ours" {
    fails 2 "--rsh 'ssh -o ConnectTimeout=3'" tbon-spawn -n 1 -o ConnectTimeout=3 true
    tbon-spawn -n 1 -o Run=3 true
    fails 2 "-r takes a reducer" tbon-spawn -n 1 -r -b touch ran
    [ ! -e ran ]
    fails 2 'a!b' tbon-spawn -w 'n[1-3],-n2' true
    fails 2 'use -a' tbon-spawn -w '@*' true
    fails 2 'use --hostfile -' tbon-spawn -w - true
    fails 2 "--rsh 'ssh -oConnectTimeout=3'" tbon-spawn -n 1 -o -oConnectTimeout=3 true
    fails 2 'use -x @GROUP' tbon-spawn -n 1 -X web true
    fails 2 'use --report' tbon-spawn -n 1 -bL true
    fails 2 'use -t' tbon-spawn -n 1 --connect_timeout=3 true
    equal "$(tbon-spawn -N -n 1 echo --pick -X)" '--pick -X'
}

@test "a reader that leaves does not leave the last run's --failed" {
    echo stale > again
    tbon-spawn -n 2 -f 1 --failed again yes 2> /dev/null | head -1
    equal "$(cat again)" localhost:0 localhost:1
}

@test "over ssh, a host that is down counts as a failure only when its turn comes" {
    sshd_start sshd
    run -3 --separate-stderr tbon-spawn --rsh "$RSH" -k 2 -w n1,n2,down1,n3,n4,down2 -f 1 --max-failures 1 echo ran
    equal "$output" 'n1: ran' 'n2: ran'
    contains "$stderr" 'unreachable: down[1-2]; skipped: n[3-4]'
}

@test "over ssh, a background job outlives the tree, and an interrupt does not wait for a silent host" {
    sshd_start sshd
    job='nohup sh -c "until [ -e go ]; do sleep 0.05; done; echo late; touch lived" &'
    tbon-spawn --rsh "$RSH" -w n1 "$job"
    touch "$SSHD_HOME/go"
    eventually test -e "$SSHD_HOME/lived"
    tbon-spawn --rsh "$RSH" -w n1,silent1 -t 600 'touch began; sleep 600' 2> err 3>&- &
    eventually test -e "$SSHD_HOME/began"
    kill $!
    awaited $! 143
    contains "$(cat err)" 'interrupted: n1; skipped: silent1'
}
