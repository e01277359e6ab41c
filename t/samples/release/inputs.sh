#!/bin/sh
# Writes the inputs of records.tsv and commands.txt: a set in each of the directories 0 and 1.
# The stored results depend on every byte, so add inputs, but change none.
set -eu
for part in 0 1; do
    mkdir "$part"
    cp "$(dirname "$0")/../v1-types.rec" "$part/types.rec"
    (cd "$part" && awk -v part="$part" '
    function draw(n) { state = state * 16807 % 2147483647; return state % n }
    function around(centre) { return centre + (draw(200) + draw(200) - 200) / 10 }
    function put(file, line) { print line > file }
    BEGIN {
        state = 12345 + part
        put("app.csv", "time,path,ms,load,span")
        for (i = 0; i < 12; i++)
            put("app.csv", 100 + 2 * i + part "," (i % 3 ? "/a" : "/b") "," draw(30) "," \
                (i == 4 ? "NA" : (draw(900) - 200) / 100) "," 1 + draw(5))
        put("many.csv", "n,x")
        for (i = 0; i < 4200; i++) put("many.csv", i + 3000 * part "," (draw(90000) - 9000) / 100)
        put("points.csv", "x,y")
        put("wide.csv", "a,b,c,d,w")
        put("track.csv", "lat,lon")
        for (i = 0; i < 48; i++) {
            c = i % 3 ? 100 : 400
            put("points.csv", around(c) "," around(500 - c))
            put("wide.csv", around(c) "," around(0) "," around(c) "," around(9) "," 1 + draw(3))
            put("track.csv", sprintf("%.6f,%.6f", 54 + around(c) / 1e5, 18 + around(c) / 1e5))
        }
        put("dense.csv", "x")
        for (i = 0; i < 20000; i++) put("dense.csv", draw(10000) / 200 + draw(10000) / 200)
        put("stacks", "main;read;parse 12\nmain;read " 3 + part "\nmain;f" part)
        put("edges", "a -> b -> c 12\nb -> d" part)
        put("ntp.conf", "driftfile drift\nserver time" part)
        put("df", "Filesystem 1024-blocks Used Available Capacity Mounted on")
        put("df", "/dev/a 100 9" 5 + part " " 5 - part " 9" 5 + part "% /\n/dev/b 100 20 80 20% /home")
        put("ps", "USER PID RSS COMMAND")
        for (i = 1; i <= 6; i++) put("ps", "root " i " " draw(9000) " job" i " --flag")
        for (i = 0; i < 9; i++)
            put("access.log", "192.0.2." draw(4) " - - [01/Jan/2020:00:00:0" i " +0000] \"GET / HTTP/1.1\" 200 5")
        put("loadavg", part ".52 0.40 0.30 1/200 4321")
        put("tasks.csv", "task,load\na,0.5\nb,0.45\nc,0.3")
        put("eta.csv", "type,streams,factor\npal,2,1.1\npal,4,1.5")
        put("machines.csv", "node,cpu,memory\nm1,4,8\nm2,8,16\nm3,4,32")
        put("pods.csv", "name,cpu,memory\np1,3,4\np2,2,20\np3,4,6\np4,1,2")
        put("loss.csv", "scale,throughput,loss\n1,100,0\n4,400,1%")
        put("runs.csv", "scale,time\n1,10\n2,5.5\n4,3.2\n8,2.3\n16,2.2")
        put("trees.csv", "tree,leaves,seconds\nflat,4,1\nflat,64,16\ndeep,4,1.5\ndeep,64,3")
        put("photo.ppm", "P3 24 16 255")
        for (i = 0; i < 384; i++)
            put("photo.ppm", (i % 24 < 14 ? 200 : 30) + draw(6) " " 90 + draw(6) " " 40 + draw(6))
    }')
done
