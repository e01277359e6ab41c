# Writes random tables with missing values, and random queries about them, in the SQL that sqlite3
# and tbon-query share. It is given seed, count and shards, and writes into the current directory:
# t0.csv and so on, racks.csv, load.sql, and on stdout a query a line, with FACTS and RACKS for
# the tables. Floats are quarters, so that sqlite3's sums are exact too.

function below(n) {
    seed = seed * 16807 % 2147483647
    return int(seed / 64) % n
}

function one_of(list,    items) {
    return items[1 + below(split(list, items, "|"))]
}

function maybe(value) {
    return below(7) ? value : ""
}

function row_write(file, table, row,    fields, count, i, values) {
    print row > file
    count = split(row, fields, ",")
    for (i = 1; i <= count; i++)
        values = values (i > 1 ? "," : "") (fields[i] == "" ? "NULL" : "'" fields[i] "'")
    print "INSERT INTO " table " VALUES (" values ");" > "load.sql"
}

function tables_write(    shard, file, rows, id) {
    print "CREATE TABLE facts (id INTEGER, a INTEGER, b INTEGER, x REAL, s TEXT, w TEXT);" > "load.sql"
    print "CREATE TABLE racks (s TEXT, rack TEXT, size INTEGER);" > "load.sql"
    for (shard = 0; shard < shards; shard++) {
        file = "t" shard ".csv"
        print "id,a,b,x,s,w" > file
        for (rows = shard == 1 ? 0 : 2 + below(25); rows > 0; rows--)
            row_write(file, "facts", ++id "," maybe(below(5)) "," maybe(below(200) - 80) "," \
                maybe((below(400) - 100) / 4) "," maybe(one_of(KEYS)) "," maybe(one_of(WORDS)))
    }
    print "s,rack,size" > "racks.csv"
    for (rows = 6; rows > 0; rows--)
        row_write("racks.csv", "racks", maybe(one_of(KEYS "|elk")) ",r" below(3) "," maybe(below(6)))
}

function integer(depth,    kind) {
    kind = depth > 0 ? below(12) : below(3)
    if (kind < 2) return one_of(integers)
    if (kind < 3) return "(" below(12) - 3 ")"
    if (kind < 6) return "(" integer(depth - 1) " " one_of("+|-|*|%") " " integer(depth - 1) ")"
    if (kind < 7) return one_of("abs|-|sign") "(" integer(depth - 1) ")"
    if (kind < 8) return one_of("coalesce|nullif") "(" integer(depth - 1) ", " integer(depth - 1) ")"
    if (kind < 9) return "length(" text(depth - 1) ")"
    if (kind < 10) return "instr(" text(depth - 1) ", '" one_of("a|e|an") "')"
    return "CASE WHEN " condition(depth - 1) " THEN " integer(depth - 1) \
        (below(2) ? " ELSE " integer(depth - 1) : "") " END"
}

function number(depth,    kind) {
    kind = depth > 0 ? below(6) : below(3)
    if (kind < 2) return integer(depth)
    if (kind < 3) return "x"
    if (kind < 5) return "(" number(depth - 1) " " one_of("+|-|*") " " number(depth - 1) ")"
    return "(" number(depth - 1) " / " one_of("2.0|4.0|0.5") ")"
}

function text(depth,    kind) {
    kind = depth > 0 ? below(9) : below(3)
    if (kind < 2) return one_of(texts)
    if (kind < 3) return "'" one_of(KEYS) "'"
    if (kind < 4) return "(" text(depth - 1) " || " (below(2) ? text(depth - 1) : integer(0)) ")"
    if (kind < 5) return "substr(" one_of(texts) ", " 1 + below(4) ", " below(4) ")"
    if (kind < 6) return "replace(" text(depth - 1) ", '" one_of("a|an|e") "', 'o')"
    if (kind < 7) return "lower(upper(" text(depth - 1) "))"
    if (kind < 8) return "coalesce(" text(depth - 1) ", 'none')"
    return "CASE " integer(0) " WHEN 1 THEN " text(depth - 1) " WHEN 2 THEN 'two' END"
}

function relation() {
    return " " one_of("=|<>|<|<=|>|>=") " "
}

function condition(depth,    kind, negation) {
    kind = depth > 0 ? below(12) : below(8)
    negation = below(3) ? " " : " NOT "
    if (kind < 2) return number(depth) relation() number(depth)
    if (kind < 3) return text(depth) relation() text(depth)
    if (kind < 4) return value(depth) " IS" negation "NULL"
    if (kind < 5) return number(depth) negation "BETWEEN " integer(0) " AND " number(0)
    if (kind < 6) return integer(depth) negation "IN (1, 3, " one_of("4|-2|a|NULL") ")"
    if (kind < 7) return text(depth) negation "IN ('ant', " text(0) ")"
    if (kind < 8) return text(depth) negation "LIKE '" one_of("a%|%e%|_a%|%t|___|%a%a%") "'"
    if (kind < 9) return "NOT (" condition(depth - 1) ")"
    return "(" condition(depth - 1) " " one_of("AND|OR|OR") " " condition(depth - 1) ")"
}

function value(depth) {
    return below(3) ? number(depth) : text(depth)
}

# A key is never a bare integer, which would count columns.
function key(depth) {
    return below(3) ? one_of(integers "|" texts) : below(2) ? "a + " integer(depth) : text(depth)
}

function measure(    kind, call) {
    kind = below(6)
    if (kind < 1) call = "count(*)"
    else if (kind < 2) call = "count(" one_of("|DISTINCT ") value(1) ")"
    else call = one_of("sum|avg|min|max") "(" number(2) ")"
    return call (below(4) ? "" : " FILTER (WHERE " condition(1) ")")
}

function direction() {
    return one_of("| ASC| DESC") one_of(" NULLS LAST| NULLS LAST| NULLS FIRST")
}

# Orders by every column, so that only equal rows tie.
function ending(count,    first, i, list) {
    first = below(count)
    for (i = 0; i < count; i++)
        list = list (i ? ", " : "") one_of("|c") (first + i) % count + 1 direction()
    return " ORDER BY " list (below(3) ? "" : " LIMIT " below(9) (below(2) ? "" : " OFFSET " below(4)))
}

function source(    kind, from) {
    integers = "a|a|b"
    texts = "s|w"
    kind = below(8)
    if (kind < 5) {
        from = "FACTS"
    } else if (kind < 6) {
        from = "(SELECT id, a, " integer(1) " AS b, x, s, w FROM FACTS WHERE " condition(1) ")"
    } else {
        from = "FACTS f " one_of("|LEFT ") "JOIN RACKS r " \
            one_of("USING (s)|ON f.s = r.s|ON f.s = r.s AND a < size|ON a = size|ON size > f.a + 2")
        integers = "a|f.b|size"
        texts = "f.s|w|r.rack|r.s"
    }
    return " FROM " from (below(2) ? " WHERE " condition(2) : "")
}

function grouped(    from, count, i, list, groups, chosen) {
    from = source()
    count = below(3)
    for (i = 1; i <= count; i++) {
        chosen = key(1)
        list = list chosen " AS c" i ", "
        groups = groups (i > 1 ? ", " : " GROUP BY ") (below(2) ? chosen : one_of("|c") i)
    }
    list = list measure() " AS c" ++count
    if (below(2))
        list = list ", " (below(3) ? measure() " - " measure() : one_of("min|max") "(" text(1) ")") \
            " AS c" ++count
    width = count
    return "SELECT " list from groups (groups && !below(3) ? " HAVING " measure() relation() 3 : "")
}

function query(    kind, from, inner) {
    kind = below(10)
    if (kind < 5) {
        inner = grouped()
        return inner ending(width)
    }
    if (kind < 6) {
        inner = grouped()
        return "SELECT count(*) AS c1, count(c1) AS c2 FROM (" inner ending(width) ")"
    }
    from = source()
    if (kind < 7)
        return "SELECT * FROM (SELECT id AS c1, row_number() OVER (PARTITION BY " key(1) " ORDER BY " \
            key(1) direction() ", id) AS c2" from ") WHERE c2 " one_of("<=|<|=") " " 1 + below(3) ending(2)
    return "SELECT " one_of("|DISTINCT ") value(3) " AS c1, " value(2) " AS c2" from ending(2)
}

BEGIN {
    KEYS = "ant|bee|cat|dog"
    WORDS = "banana|pear|a|plum tree|date|kiwi|anna"
    tables_write()
    while (count-- > 0)
        print query()
}
