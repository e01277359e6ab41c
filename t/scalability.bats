#!/usr/bin/env bats
# shellcheck disable=SC2016
load common

# scaled COLUMNS ARGUMENT...: those columns of the result, to five digits, without their names.
scaled() {
    scalability "${@:2}" | tbon-cat --to csv -c "$1" | awk -F, -v OFS=, 'NR > 1 {
        for (i = 1; i <= NF; i++) if ($i ~ /^[-0-9.e]+$/) $i = sprintf("%.5g", $i)
        print
    }'
}

lines() {
    printf '%s\n' "$@"
}

# law ALPHA BETA GAMMA SCALE...
law() {
    echo scale,throughput
    lines "${@:4}" | awk -v a="$1" -v b="$2" -v g="$3" \
        '{ printf "%s,%.17g\n", $1, g * $1 / (1 + a * ($1 - 1) + b * $1 * ($1 - 1)) }'
}

# joblog 'START TIME EXIT COMMAND'...
joblog() {
    printf 'Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n'
    local seq=0 job start time exit command
    for job; do
        read -r start time exit command <<< "$job"
        printf '%d\t:\t%.3f\t%10.3f\t0\t0\t%d\t0\t%s\n' $((++seq)) $((1700000000 + start)) "$time" "$exit" "$command"
    done
}

@test "the fit recovers known laws, beats a grid, and its intervals hold 19 times in 20" {
    unit usl
}

@test "a loss at the limit halves the quality, and psi" {
    equal "$(lines scale,throughput,loss 1,100,0 4,400,0.01 | scalability --to csv)" \
        scale,throughput,loss,cost,quality,productivity,psi 1,100,0,1,1,100,1 4,400,0.01,4,0.5,50,0.5
    equal "$(lines scale,throughput,loss 1,100,0% 4,400,1% | scaled psi --loss-limit 3%)" 1 0.75
}

@test "psi refers to the smallest scale whose loss is under the limit, and costs may be fractional" {
    lines scale,throughput,loss,cost 8,300,0,7.5 1,100,0.01,0.5 2,100,0,1.25 > in.csv
    equal "$(scaled scale,psi in.csv)" 1,1.25 2,1 8,0.5
    fails 1 'no scale has a loss under 0.01' scalability < <(lines scale,throughput,loss 1,100,0.2)
}

@test "repeated scales are averaged first" {
    equal "$(lines scale,time 2,4 1,9 2,6 1,11 | scaled scale,time,speedup)" 1,10,1 2,5,2
    equal "$(lines scale,throughput,loss 1,10,0 2,10,0 2,30,0.02 | scaled throughput,loss,psi)" 10,0,1 20,0.01,0.5
}

@test "superlinear speed-ups are flagged, with a negative serial fraction" {
    lines scale,time 1,21.669 2,9.3 4,2.33 > in.csv
    equal "$(scaled speedup,karp_flatt,class in.csv)" 1,,high 2.33,-0.14163,superlinear 9.3,-0.18996,superlinear
}

@test "the classes are Kuck's, and ideal is not superlinear" {
    lines scale,time 1,0.9 3,0.3 8,0.225 16,0.4 32,0.3 > in.csv
    equal "$(scaled class in.csv | xargs)" 'high high intermediate intermediate unacceptable'
}

@test "without scale 1 the smallest is taken as ideal, with a warning" {
    lines scale,time 4,10 16,5 > in.csv
    equal "$(scaled speedup,efficiency in.csv)" 4,1 8,0.5
    fails 0 'the speed-up at 4 is taken to be ideal' scalability in.csv
}

@test "groups are sorted and kept apart, and one without a result makes the exit 3" {
    lines app,n,scale,time b,10,1,8 a,9,2,1 b,9,1,6 b,10,2,8 a,9,1,2 b,9,2,4 > in.csv
    equal "$(scaled app,n,speedup -g app,n in.csv | xargs)" 'a,9,1 a,9,2 b,9,1 b,9,1.5 b,10,1 b,10,1'
    lines app,scale,throughput a,1,1 a,2,2 a,3,3 b,1,1 > in.csv
    run --separate-stderr -3 scalability -g app --fit usl --to csv in.csv
    contains "$output" $'\na,0,0,1,,'
    contains "${stderr-}" 'b: the fit needs at least 3 different scales'
}

@test "options name the columns, and a table of two needs no name for its scale" {
    lines 'Users,req/s,drops,price,seconds' 1,10,0,1,6 2,30,0,2,2 > in.csv
    equal "$(scaled psi --scale users --throughput req/s --loss drops --cost price in.csv)" 1 1.5
    equal "$(scaled speedup --scale 1 --time 5 in.csv)" 1 3
    equal "$(lines threads,time 1,4 2,2 | scaled speedup)" 1 2
    equal "$(lines '1 4' '2 2' | scaled speedup --time 2)" 1 2
    equal "$(scaled speedup --time seconds in.csv)" 1 3
    fails 1 '--scale COL' scalability --time seconds <(sed s/Users/x/ in.csv)
    fails 1 '--throughput COL or --time COL' scalability < <(lines '1 4' '2 2')
}

@test "the fit gives the law's terms and its peak, or none" {
    law 0.02 0.0005 50 1 2 4 8 16 32 64 > in.csv
    equal "$(scaled alpha,beta,gamma,peak --fit usl in.csv)" 0.02,0.0005,50,44.272
    equal "$(law 0.1 0 7 2 4 8 16 | scaled alpha,beta,gamma,peak --fit usl)" 0.1,0,7,
    equal "$(lines scale,time 1,1 2,0.6 4,0.4 8,0.3 | scaled alpha,beta,gamma --fit usl)" 0.2,0,1
    equal "$(lines scale,throughput 1,1 2,3 4,9 8,27 | scaled alpha,beta --fit usl)" 0,0
}

@test "predictions come at the scales asked for, with their intervals" {
    law 0.1 0 10 1 2 4 8 > in.csv
    equal "$(scaled scale,measured,predicted --predict 11,1 in.csv)" 1,10,10 11,,55
    equal "$(scaled scale --predict measured,0.1-0.3/0.1,3-4 in.csv | xargs)" '0.1 0.2 0.3 1 2 3 4 8'
    echo 16,70 >> in.csv
    scaled predicted_low,predicted,predicted_high --predict 32 in.csv | awk -F, '{ exit !($1 < $2 && $2 < $3) }'
}

@test "a table for the eye has six digits, and other formats all" {
    lines scale,time 1,1 3,0.7 > in.csv
    contains "$(scalability --to table in.csv)" ' 1.42857 '
    contains "$(scalability --to csv in.csv)" ,1.4285714285714286,
}

@test "hyperfine's export is read as it is, and its commands are kept apart" {
    header=command,mean,stddev,median,user,system,min,max,parameter_n
    lines $header 'xz -9 -T1,8,0,9,1,1,1,1,1' 'xz -9 -T2,4,0,3,1,1,1,1,2' > one.csv
    equal "$(scaled scale,speedup one.csv)" 1,1 2,2
    equal "$(scaled speedup --time median one.csv)" 1 3
    equal "$(cut -d, -f1-8 one.csv | scaled scale,speedup)" 1,1 2,2
    lines 'xz -1 -T1,3,0,3,1,1,1,1,1' 'xz -1 -T2,2,0,2,1,1,1,1,2' | cat one.csv - > two.csv
    equal "$(scaled command,speedup two.csv)" 'xz -1 -T{},1' 'xz -1 -T{},1.5' 'xz -9 -T{},1' 'xz -9 -T{},2'
}

@test "a real job log of GNU parallel gives the number that varies as the scale" {
    HOME=$PWD parallel --will-cite -j1 --joblog log 'sleep 0.01; : "a,b" -t{} x264' ::: 4 1 2
    equal "$(scaled scale,time log)" \
        "$(awk -F '\t' 'NR > 1 { print substr($9, 23, 1) "," $4 + 0 }' log | sort)"
}

@test "a failed job is left out of a log, and a log without one varying number is refused" {
    joblog '0 8 0 run -t 1' '8 1 1 run -t 2' '9 2 0 run -t 4' > log
    equal "$(scaled scale,speedup log)" 1,1 4,4
    fails 3 'log:3: the job failed' scalability log
    joblog '0 8 0 run 1 5' '8 4 0 run 2 7' > log
    fails 1 'several numbers vary' scalability log
    joblog '0 8 0 gzip a' '8 4 0 gzip b' > log
    fails 1 'no number varies' scalability log
    joblog '0 8 0 run 1' '0 4 0 run 2' > log
    fails 0 'jobs ran at once' scalability log
}

@test "job logs of runs with different -j give the whole time at each" {
    joblog '0 2 0 gzip 1' '2 2 0 gzip 2' '4 2 0 gzip 3' > j1
    joblog '10 2 0 gzip 1' '10 2 0 gzip 2' '12 2 0 gzip 3' > j2
    equal "$(scaled scale,time,speedup j1 j2)" 1,6,1 2,4,1.5
    equal "$(cat j2 j1 | scaled scale,time)" 1,6 2,4
    equal "$(head -n 3 j2 | scaled scale,throughput,psi j1 -)" 1,0.5,1 2,1,1
}

@test "--run times every scale in every round, and --save keeps each run" {
    scalability --run 'echo {}{} >> order; echo noise; sleep 0.0{}' --scales 4,1-2 --repeat 2 \
        --save runs.csv --to csv > result.csv
    equal "$(xargs < order)" '11 22 44 11 22 44'
    equal "$(awk -F, 'NR > 1 && $2 >= $1 / 100 { print $1 }' result.csv | xargs)" '1 2 4'
    scalability --to csv runs.csv | cmp - result.csv
}

@test "--run keeps what it has if a run fails, times out or is interrupted" {
    run --separate-stderr -3 scalability --run 'test {} != 2' --scales 1-3 --repeat 2 --to csv
    equal "$(cut -d, -f1 <<< "$output" | xargs)" 'scale 1 3'
    contains "${stderr-}" 'scale 2, round 1: the command exited with 1'
    run --separate-stderr -3 scalability --run 'test {} = 1 || { kill $PPID; sleep 600; }' --scales 1-3 --to csv
    equal "$(cut -d, -f1 <<< "$output" | xargs)" 'scale 1'
    fails 1 'timed out' scalability --run 'sleep 60{}' --scales 1 --timeout 50ms
    fails 1 'no measurement succeeded' scalability --run 'exit {}' --scales 1,2
    fails 1 'absent/out.csv' scalability --run 'touch ran{}' --scales 1 -o absent/out.csv
    [ ! -e ran1 ]
}

@test "--run shows progress on a terminal" {
    contains "$(script -qec "scalability --run 'sleep 1.6; : {}' --scales 1 --repeat 1" /dev/null)" \
        'scale 1, round 1 of 1'
}

@test "bad measurements are refused with their line" {
    fails 1 'stdin:3: time must be over 0' scalability < <(lines scale,time 1,2 2,0)
    fails 1 'stdin:2: scale must be from 0' scalability < <(lines scale,time -1,2)
    fails 1 'stdin:3: column throughput has no value' scalability < <(lines scale,throughput 1,2 2,NA)
    fails 1 'stdin:2: loss is a share, such as 0.02 or 2%' scalability < <(lines scale,throughput,loss 1,2,5)
    fails 1 'no measurements' scalability < /dev/null
    fails 1 'at least 3' scalability --fit usl < <(lines scale,time 1,2 2,1 2,1)
}

@test "wrong usage is exit 2" {
    fails 2 'takes usl' scalability --fit moore
    fails 2 'needs --scales' scalability --run 'true {}'
    fails 2 'needs a {}' scalability --run true --scales 1
    fails 2 'go with --run' scalability --scales 1,2
    fails 2 'scales over 0' scalability --run 'true {}' --scales 0,1
    fails 2 'at most 1000000' scalability --predict 1-99999999999
    fails 2 'a share over 0' scalability --loss-limit 5
}

@test "a loss in percent is known by its name" {
    for name in 'loss (%)' loss_pct; do
        equal "$(lines "scale,throughput,$name" 1,100,0 2,200,0.5 4,400,2% | scaled loss)" 0 0.005 0.02
    done
}

@test "rows that differ in a setting are never averaged, and repeats are" {
    lines scale,n,time 1,10,4 2,10,2 1,20,8 2,20,8 > in.csv
    equal "$(scaled n,speedup in.csv)" 10,1 10,2 20,1 20,1
    equal "$(sed s/,n,/,mesh,/ in.csv | scaled mesh,speedup)" 10,1 10,2 20,1 20,1
    equal "$(sed s/,n,/,run,/ in.csv | scaled speedup)" 1 1.2
    equal "$(lines scale,joules,time 1,10.5,4 2,11.2,2 1,9.7,8 2,12.1,8 | scaled speedup)" 1 1.2
    equal "$(lines scale,cells,time 1,10,4 2,10,2 | scaled cells,speedup --size cells)" 10,1 10,2
}

@test "hyperfine's second parameter and its reference each get a result" {
    lines command,mean,stddev,median,user,system,min,max,parameter_size,parameter_threads \
        'run 5 1,8,0,8,1,1,1,1,5,1' 'run 5 2,4,0,4,1,1,1,1,5,2' 'run 9 1,9,0,9,1,1,1,1,9,1' 'run 9 2,6,0,6,1,1,1,1,9,2' > in.csv
    equal "$(scaled parameter_size,scale,speedup in.csv)" 5,1,1 5,2,2 9,1,1 9,2,1.5
    equal "$({ cut -d, -f1-8,10 in.csv | head -n 3; echo old,20,0,20,1,1,1,1,; } | scaled command,speedup)" \
        old,1 'run 5 {},1' 'run 5 {},2'
}

@test "hyperfine's real JSON gives every run" {
    hyperfine -N --runs 3 -L threads 1,2 -L mode a,b --export-json out.json 'true {threads} {mode}' > /dev/null 2>&1
    equal "$(scaled parameters.mode,scale,runs --spread out.json)" a,1,3 a,2,3 b,1,3 b,2,3
}

@test "the pause of a resumed job log, and a retry, are no runs" {
    joblog '0 2 0 gzip 1' '2 2 0 gzip 2' '4 2 0 gzip 3' '6 2 0 gzip 4' > j1
    joblog '10 2 0 gzip 1' '10 2 0 gzip 2' '50 2 0 gzip 3' '50 2 0 gzip 4' > j2
    equal "$(scaled scale,speedup j1 j2)" 1,1 2,2
    joblog '10 2 0 gzip 1' '10 1 1 gzip 2' '11 2 0 gzip 3' '12 2 0 gzip 4' '50 2 0 gzip 2' | sed 's/^5/2/' > j2
    equal "$(scaled scale,speedup j1 j2)" 1,1 2,2
    scalability j1 j2 > out
}

@test "a class that the scatter cannot support is uncertain, and --spread shows why" {
    equal "$(lines scale,time 1,10 1,10.1 1,60 2,5.2 | scaled class)" high uncertain
    lines scale,time 1,9.9 1,10 1,10.1 2,4.9 2,5 2,5.05 8,4.9 8,5 8,5.1 > in.csv
    equal "$(scaled class,runs in.csv --spread)" high,3 high,3 intermediate,3
    near "$(scaled speedup_high --spread in.csv | tail -n 1)" 2.114 0.001
}

@test "a class is judged against the smallest scale that was measured" {
    equal "$(lines scale,time 1024,100 4096,200 | scaled class)" high unacceptable
}

@test "weak scaling, and the laws of Amdahl and Gustafson" {
    equal "$(lines scale,time 1,10 4,12.5 | scaled speedup,efficiency --weak)" 1,1 3.2,0.8
    equal "$(lines scale,n,time 1,5,10 4,10,10 | scaled efficiency --weak --size n)" 1 0.5
    equal "$(lines scale,n,time 1,5,10 2,10,10 1,8,4 2,16,8 | scaled size_per_scale,efficiency --weak --size n)" 5,1 5,1 8,1 8,0.5
    equal "$(lines scale,time 1,1 2,0.6 4,0.4 | scaled alpha,speedup_limit,law --fit amdahl)" 0.2,5,amdahl
    equal "$(lines scale,time 1,1 2,1.142857143 4,1.230769231 | scaled alpha,law --fit gustafson)" 0.25,gustafson
}

@test "a band never passes linear scaling, and extrapolation is marked" {
    lines scale,throughput 1,100 2,199 3,302 4,399 > in.csv
    equal "$(scaled extrapolated --predict 3,100 in.csv)" 0 1
    near "$(scaled predicted_high --predict 100 in.csv)" 12500 2500
    scaled predicted_low --predict 8 in.csv | awk '{ exit !($1 > 0) }'
    scalability --predict measured,1-100 in.csv | tbon-plot | grep -q extrapolated
    scalability --fit amdahl in.csv | tbon-plot > fit.svg
    grep -q measured fit.svg
    grep -q Amdahl fit.svg
}

@test "runs that failed are left out, as are the steps of sacct" {
    for runs in 'status ok failed' 'exit_code 0 137'; do
        read -r name good bad <<< "$runs"
        run --separate-stderr -3 scalability --to csv < <(printf '%s\n' "threads,elapsed_s,$name" "1,100,$good" "2,50,$good" "2,0.1,$bad" "4,,$bad")
        equal "$(cut -d, -f1-3 <<< "$output" | xargs)" 'scale,time,speedup 1,100,1 2,50,2'
        contains "${stderr-}" '2 of 4 runs failed'
    done
    printf '%s\n' 'JobID|NNodes|Elapsed|State' '1|1|01:00:00|COMPLETED' '2|2|00:30:00|COMPLETED' '2.batch|1|00:30:00|COMPLETED' > sacct.txt
    equal "$(scalability --scale NNodes --to csv sacct.txt | cut -d, -f3 | xargs)" 'speedup 1 2'
}

@test "the times of a problem that grows with the scale give no plain speed-up" {
    printf '%s\n' scale,size,time 1,1G,10 2,2G,10 > runs.csv
    fails 1 'size changes with the scale' scalability runs.csv
    equal "$(scalability --weak --size size --to csv runs.csv | cut -d, -f3 | xargs)" 'speedup 1 2'
    printf '%s\n' scale,n,size,time 1,1,5,10 2,2,5,5 | scalability > /dev/null
}
