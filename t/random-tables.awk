# Writes random tables in random layouts, each dealt to the files TRIAL.0, TRIAL.1 and so on, and a
# question about each. It is given the first trial and a count. On stdout is a line for each trial,
# with @ between its number, whether it may be refused, tbon-reduce's arguments, and the answer.

function below(n) {
    seed = seed * 16807 % 2147483647
    return int(seed / 64) % n
}

function one_of(list,    items) {
    return items[1 + below(split(list, items, "|"))]
}

function cell_make(kind, row) {
    if (kind == "key")
        return keys[first_key + below(key_count)]
    if (kind == "value")
        return below(row == 1 ? 4 : 12) ? (years ? 2019 + below(5) : below(900) - negatives) : ""
    if (kind == "state")
        return one_of("ok|failed|PENDING|RUNNING|down|Ready")
    if (kind == "code")
        return below(row == 1 ? 2 : 6) ? one_of("200|404|500") : one_of("timeout|n/a|refused")
    if (kind == "size")
        return one_of("1.5G|900M|12K|0|3.25")
    if (kind == "day")
        return "2024-03-" 10 + below(19)
    return one_of(roomy ? "/var/log|a b|x;y|p, q|disk is full|name|it's" : "/var/log|/tmp|name|value")
}

function table_make(    c, r, kinds) {
    layout = one_of("csv|csv|quoted|tsv|semicolons|bars|blanks|aligned|aligned|markdown|json|logfmt")
    keyed = layout == "json" || layout == "logfmt"
    headed = keyed || layout == "markdown" || layout == "bars" || below(3)
    roomy = headed || (layout != "aligned" && layout != "blanks")
    width = 2 + below(4)
    rows = 1 + below(below(3) ? 8 : 40)
    years = !below(8)
    negatives = below(4) ? 0 : 450
    key_count = 1 + below(6)
    first_key = 1 + below(split(roomy ? ROOMY_KEYS : KEYS, keys, "|") - key_count + 1)
    key = 1 + below(width)
    value = 1 + (key + below(width - 1)) % width
    split(one_of(NAMES), names, " ")
    for (c = 1; c <= width; c++) {
        kinds[c] = c == key ? "key" : c == value ? "value" : one_of("state|code|size|day|text")
        cells[0, c] = names[c]
        for (r = 1; r <= rows; r++)
            cells[r, c] = cell_make(kinds[c], r)
        rightward[c] = kinds[c] ~ /value|size|code/ && below(3)
    }
    gap = substr("   ", 1, 1 + below(3))
    title = headed && !keyed && !below(6) ? one_of("Report of the night|# made by cron") : ""
    ending = below(6) ? "\n" : "\r\n"
}

function field(row, c,    text) {
    text = cells[row, c]
    if (layout == "json")
        return "\"" names[c] "\":" (text == "" ? "null" : c == value ? text : "\"" text "\"")
    if (text == "" && (layout == "blanks" || (layout == "aligned" && !headed)))
        text = "-"
    if (layout == "quoted" || (layout == "csv" && text ~ /,/) ||
        (layout == "semicolons" && text ~ /;/) || (layout ~ /blanks|logfmt/ && text ~ / /))
        text = "\"" text "\""
    if (layout == "aligned")
        return sprintf("%" (rightward[c] ? "" : "-") widths[c] "s", text)
    return layout == "logfmt" ? names[c] "=" text : text
}

function line_write(file, row,    c, line, between) {
    between = layout == "aligned" ? gap : layout in DELIMITERS ? DELIMITERS[layout] : ","
    for (c = 1; c <= width; c++)
        line = line (c > 1 ? between : "") field(row, c)
    line = layout == "json" ? "{" line "}" : layout == "markdown" ? "| " line " |" : line
    printf "%s%s", line, ending > file
}

function leaf_write(file, leaf,    c, r) {
    for (c = 1; c <= width; c++)
        for (r = widths[c] = 0; r <= rows; r++)
            if ((r ? leaves[r] == leaf : headed) && length(cells[r, c]) > widths[c])
                widths[c] = length(cells[r, c])
    printf "%s", title == "" ? "" : title ending ending > file
    if (headed && !keyed)
        line_write(file, 0)
    if (layout == "markdown")
        printf "%s%s", substr("|---|---|---|---|---|", 1, 4 * width + 1), ending > file
    for (r = 1; r <= rows; r++)
        if (leaves[r] == leaf)
            line_write(file, r)
    close(file)
}

function groups(    k, r, count, sum, answer) {
    for (k = first_key; k < first_key + key_count; k++) {
        count = sum = 0
        for (r = 1; r <= rows; r++) {
            count += cells[r, key] == keys[k]
            sum += cells[r, key] == keys[k] ? cells[r, value] : 0
        }
        answer = answer (count ? " / " keys[k] "\t" count "\t" sum : "")
    }
    return substr(answer, 4)
}

function question(    asks) {
    asks = below(4)
    if (asks == 0)
        return "yes@count@" rows
    if (!headed || (asks == 1 && !keyed))
        return "yes@-g " key " count,sum:" value "@" groups()
    return "no@-g " names[key] " count,sum:" names[value] "@" groups()
}

BEGIN {
    KEYS = "ERROR|NA1|Paris|admin|alice|bob|count|host|name|sshd|status|user|web1|web2"
    ROOMY_KEYS = "ERROR|New York|Paris|a,b|admin|alice|bob|count|host|in use|name|user|web1|web2"
    NAMES = "host bytes state path day|NAME USED STATUS AGE NODE|k v w z q|Who Much What When Why|" \
        "user_id n_ok err_rate last_seen note"
    split("tsv,\t,semicolons,;,bars,|,blanks, ,logfmt, ,markdown, | ", pairs, ",")
    for (i = 1; i in pairs; i += 2)
        DELIMITERS[pairs[i]] = pairs[i + 1]
    for (trial = first; trial < first + count; trial++) {
        seed = 1 + trial * 7919 % 1000003
        for (i = 0; i < 5; i++)
            below(2)
        table_make()
        leaf_count = 1 + below(4)
        for (i = 1; i <= rows; i++)
            leaves[i] = below(leaf_count)
        for (i = 0; i < leaf_count; i++)
            leaf_write(trial "." i, i)
        print trial "@" question()
    }
}
