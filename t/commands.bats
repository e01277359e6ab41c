#!/usr/bin/env bats
# What this machine's commands print, against what the test made or the kernel says in another way.
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    asked=0 wrong=0
}

teardown() {
    [ -z "${subject-}" ] || kill "$subject"
}

# reads COMMAND ARGUMENTS ANSWER: tbon-reduce with those arguments has that one row to say of the
# command's output. ANSWER may be a function of the output, out.txt: "= COMMAND".
reads() {
    local arguments actual expected=$3
    command -v "${1%% *}" > /dev/null || return 0
    eval "$1" > out.txt 2> /dev/null || [ -s out.txt ] || return 0
    eval "arguments=($2)"
    [[ $expected != '= '* ]] || expected=$(eval "${expected#= }" < out.txt)
    actual=$(tbon-reduce --to csv "${arguments[@]}" < out.txt 2>&1) && actual=${actual#*$'\n'}
    asked=$((asked + 1))
    [ "$actual" != "$expected" ] || return 0
    printf '%s | tbon-reduce %s\n    %s, not %s\n' "$1" "$2" "$actual" "$expected" >&2
    wrong=$((wrong + 1))
}

# all_right LEAST: so many commands were there to be run.
all_right() {
    equal "$wrong wrong" '0 wrong'
    [ "$asked" -ge "$1" ]
}

lines_but() {
    echo $(($(wc -l) - $1))
}

@test "files and archives" {
    mkdir d
    yes abc | head -c 1024 > d/a.txt
    yes 'a b' | head -c 2048 > 'd/b c.txt'
    yes abcdefg | head -c 4096 > d/name
    tar cf d.tar d/*
    gzip -c d/a.txt > a.gz
    gzip -c d/name > n.gz
    for command in 'ls -l d' 'ls -lh d' 'ls -ln d' 'ls -l --full-time d' 'ls -lR d'; do
        reads "$command" count,sum:5 3,7168
    done
    reads 'ls -li d' count,sum:6 3,7168
    reads 'du -b d/*' count,sum:1 3,7168
    reads 'du -bc d/*' count,sum:1 3,7168
    reads 'du -hc --apparent-size d/*' count,sum:1 3,7168
    reads 'wc d/*' count,sum:1,sum:3 3,1280,7168
    reads 'wc -c d/a.txt' count,sum:1 1,1024
    reads "stat -c '%s %n' d/*" count,sum:1 3,7168
    reads 'find d -type f -ls' count,sum:7 3,7168
    reads 'cksum d/*' count,sum:2 3,7168
    reads 'sha256sum d/*' count 3
    reads 'tar tvf d.tar' count,sum:3 3,7168
    reads 'gzip -l a.gz n.gz' count,sum:uncompressed 2,5120
    reads 'sort d/* | uniq -c' count,sum:1 3,1280
    all_right 18
}

@test "disks and mounts" {
    read -r blocks size inodes < <(stat -fc '%b %S %c' .)
    bytes=$((blocks * size)) mounts=$(wc -l < /proc/self/mounts)
    reads 'df -k .' count,sum:1K-blocks "1,$(((bytes + 1023) / 1024))"
    reads 'df -PB1 .' count,sum:1-blocks "1,$bytes"
    reads 'df -B1 --total .' count,sum:1B-blocks "1,$bytes"
    reads 'df -i .' count,sum:Inodes "1,$inodes"
    reads 'df -h .' "--where 'Size between $((bytes * 9 / 10)) and $((bytes * 11 / 10))' count" 1
    reads 'df -aT' "--where 'Mounted_on = /proc' -g Type distinct:Type" proc,1
    reads 'df -ah' count "$mounts"
    reads 'cat /proc/self/mounts' count "$mounts"
    reads 'cat /proc/self/mountinfo' count "$mounts"
    reads mount count "$mounts"
    for command in 'findmnt -l' 'findmnt -J' 'findmnt -r' findmnt; do
        reads "$command" "--where 'fstype = proc' count" "$(grep -c '^[^ ]* [^ ]* proc ' /proc/mounts)"
    done
    reads 'cat /proc/diskstats' count '= wc -l'
    reads 'cat /proc/partitions' count '= grep -c "^ *[0-9]"'
    disks=$(lsblk -bdnro SIZE 2> /dev/null | awk '{ s += $1 } END { printf "%d,%.0f", NR, s }')
    [ "$disks" = 0,0 ] || for command in 'lsblk -bd' 'lsblk -bdJ' 'lsblk -bdP'; do
        reads "$command" count,sum:size "$disks"
    done
    all_right 14
}

@test "memory and processors" {
    memory=$(awk '$1 == "MemTotal:" { print $2 }' /proc/meminfo)
    swap=$(awk '$1 == "SwapTotal:" { print $2 }' /proc/meminfo)
    cpus=$(grep -c '^cpu[0-9]' /proc/stat)
    reads 'free -k' count,sum:total "2,$((memory + swap))"
    reads 'free -kwt' count,sum:total "2,$((memory + swap))"
    reads 'free -h' "--where 'c1 = Mem:' --where 'total > $((memory * 900))' count" 1
    reads 'cat /proc/meminfo' "--where 'c1 = MemTotal:' sum:2" "$memory"
    reads 'cat /proc/vmstat' count '= wc -l'
    reads 'cat /proc/swaps' count '= lines_but 1'
    reads 'cat /proc/loadavg' count,sum:1 "= awk '{ print 1 \",\" \$1 + 0 }'"
    reads 'cat /proc/stat' "--where 'c1 ~ ^cpu[0-9]' count" "$cpus"
    reads 'cat /proc/softirqs' count,sum:CPU0 "= awk 'NR > 1 { s += \$2 } END { printf \"%d,%.0f\", NR - 1, s }'"
    reads 'cat /proc/interrupts' count '= lines_but 1'
    reads vmstat count,sum:free "= awk 'END { print 1 \",\" \$4 }'"
    reads 'vmstat -w' count,sum:cs "= awk 'END { print 1 \",\" \$12 }'"
    reads 'vmstat -s' "--where 'c3 = total' --where 'c4 = memory' sum:1" "$memory"
    reads 'lscpu -e --online' count,distinct:CPU "$cpus,$cpus"
    reads 'lscpu -eJ --online' count,distinct:cpu "$cpus,$cpus"
    reads 'lscpu -p --online' count,distinct:CPU "$cpus,$cpus"
    reads iostat count,max:%idle "= awk '/^avg-cpu/ { getline; print 1 \",\" \$NF + 0 }'"
    reads 'iostat -x' "--where 'Device != x' count" "= sed -n '/^Device/,\$p' | grep . | lines_but 1"
    reads 'mpstat -P ALL' "--where 'CPU != all' count" "$cpus"
    all_right 9
}

@test "a process and its socket" {
    mkfifo ready
    perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 7, LocalAddr => "127.0.0.1");
        print $s->sockport, "\n"; close STDOUT; sleep 99' > ready 3>&- &
    subject=$!
    read -r port < ready
    renice -n 19 -p "$subject" > /dev/null
    own="--where 'PID = $subject'"
    parent=$(awk '{ print $4 }' "/proc/$subject/stat")
    size=$(awk '$1 == "VmSize:" { print $2 }' "/proc/$subject/status")
    reads 'ps aux' "$own count,sum:VSZ" "1,$size"
    reads 'ps -ef' "$own count,sum:PPID" "1,$parent"
    reads 'ps -el' "$own count,sum:NI" 1,19
    reads 'ps -eo pid,lstart,ni,comm' "$own -g COMMAND sum:NI" perl,19
    reads 'ps axjf' count '= lines_but 1'
    reads 'top -bn1 -d0' "$own -g COMMAND sum:NI" perl,19
    reads "pidstat -r -p $subject" count,sum:VSZ "1,$size"
    reads "lsof -nPp $subject" "--where 'TYPE = IPv4' -g NAME count" "127.0.0.1:$port (LISTEN),1"
    reads "cat /proc/$subject/limits" "--where 'Limit = \"Max open files\"' sum:Soft_Limit" "$(ulimit -Sn)"
    reads "prlimit -p $subject" "--where 'RESOURCE = NOFILE' sum:SOFT" "$(ulimit -Sn)"
    reads "pmap -x $subject" count "$(wc -l < "/proc/$subject/maps")"
    reads "cat /proc/$subject/maps" count '= wc -l'
    reads 'ss -tln' "--where 'Local_Address:Port = 127.0.0.1:$port' count,sum:Send-Q" 1,7
    reads 'ss -tuan' "--where 'Local_Address:Port = 127.0.0.1:$port' -g State count" LISTEN,1
    reads 'netstat -tln' "--where 'Local_Address = 127.0.0.1:$port' -g State count" LISTEN,1
    reads 'netstat -an' "--where 'Local_Address = 127.0.0.1:$port' count,sum:Recv-Q" 1,0
    reads 'cat /proc/net/tcp' "--where 'local_address ~ :$(printf %04X "$port")' -g st sum:uid" "0A,$UID"
    all_right 3
}

@test "interfaces, accounts and packages" {
    links=$(grep -c : /proc/net/dev)
    reads 'cat /proc/net/dev' count "$links"
    reads 'ip -br link' count "$links"
    reads 'ip -j link' "--where 'ifname = lo' sum:ifindex" 1
    reads 'netstat -ia' count "$links"
    reads 'cat /etc/passwd' '-d : count,min:3' "$(wc -l < /etc/passwd),0"
    reads 'cat /proc/filesystems' count '= wc -l'
    if command -v dpkg-query > /dev/null; then
        reads 'dpkg -l' "--where 'Name = bash' -g Version count" "$(dpkg-query -Wf '${Version}' bash),1"
        reads 'dpkg -l' count '= lines_but 5'
        reads 'dpkg --get-selections' count '= wc -l'
    fi
    reads 'size /bin/sh /bin/ls' count,sum:text "= awk '{ s += \$1 } END { print 2 \",\" s }'"
    all_right 3
}
