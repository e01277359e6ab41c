/* tbon-topo: expands and folds host lists; makes, checks and measures trees. */
#include "base/io.h"
#include "cli/answer.h"
#include "cli/outfile.h"
#include "cli/selection.h"
#include "topo/shape.h"

static const char help[] =
    "usage: tbon-topo -e|-f|--count [OPTION...] [LIST...]\n"
    "       tbon-topo -t SHAPE|-k FANOUT|-T FILE [OPTION...] [LIST...]\n"
    "Expand and fold host lists; make, check and measure trees.\n\n"
    "  -w LIST             hosts, as the operands are: n[01-64,70],user@gw,@web!@down\n"
    "  -g GROUP, -a        the hosts of a group, and of all groups\n"
    "  -x LIST             hosts to leave out\n"
    "  --hostfile FILE     hosts from a file\n"
    "  -e, --expand        print the names, sorted (with no hosts given, stdin's)\n"
    "  -f, --fold          print them as ranges\n"
    "  --count             print how many there are\n"
    "  --groups            print the names of the groups in $TBON_GROUPS\n"
    "  -S TEXT             put TEXT, such as '\\n', between expanded names (default: a space)\n"
    "  --keep-order        expand in the order given, which is the order of ranks\n\n"
    "  -t SHAPE            make a tree: b:4^2 or b:2x3, k:2@8, g:2:3,1\n"
    "  -k FANOUT           make the shallowest tree with that fan-out; 0 is flat\n"
    "  -n N                with -k, N leaves; with hosts, N on each\n"
    "  --root HOST         where the root is (default: localhost)\n"
    "  -T FILE             read a tree in MRNet's format, which is also how trees are written\n"
    "  --summary           write its size, depth, fan-out and cost in inner nodes instead\n"
    "  --list              write a row for each node instead\n" OUTPUT_HELP "\n"
    "examples: tbon-topo -f n1 n2 n3 gw\n"
    "          tbon-topo -t 'b:4^2' -w 'n[1-20]' > tree.top\n"
    "          tbon-topo -k 16 -n 4096 --summary\n";

enum {
    OPTION_HOSTFILE = OPTION_OWN,
    OPTION_KEEP_ORDER,
    OPTION_ROOT,
    OPTION_SUMMARY,
    OPTION_LIST,
    OPTION_GROUPS
};

struct job {
    int source; /* the option -t, -k or -T, if there is a tree */
    int view;   /* the option that says what to write */
    const char *argument, *root, *separator;
    size_t leaves_each;
    bool hosts_given, keep_order;
    struct hostlist *hosts, *excluded;
    struct tables tables;
};

static struct error error;

static void require(int status)
{
    if (status < 0)
        cli_die(&error);
}

/* `option` is -w, -g, -a or --hostfile. */
static void hosts_take(struct job *job, int option, const char *text)
{
    if (option == 'w')
        selection_add(job->hosts, text);
    else if (option == 'g')
        selection_add_groups(job->hosts, text);
    else if (option == 'a')
        selection_add_all(job->hosts);
    else
        require(hostlist_add_file(job->hosts, text, &error));
    job->hosts_given = true;
}

static void option_take(struct job *job, int option)
{
    switch (option) {
    case 'w':
    case 'g':
    case 'a':
    case OPTION_HOSTFILE:
        hosts_take(job, option, optarg);
        break;
    case 'x':
        selection_add(job->excluded, optarg);
        break;
    case 't':
    case 'k':
    case 'T':
        if (job->source)
            cli_usage("give only one of -t, -k and -T");
        job->source = option;
        job->argument = optarg;
        break;
    case 'n':
        job->leaves_each = (size_t)cli_integer("-n", optarg, 1, HOSTS_MAX);
        break;
    case 'S':
        job->separator = optarg;
        break;
    case OPTION_KEEP_ORDER:
        job->keep_order = true;
        break;
    case OPTION_ROOT:
        require(hostlist_check_name(span_of(optarg), &error));
        job->root = optarg;
        break;
    default:
        if (job->view && job->view != option)
            cli_usage("give only one of -e, -f, --count, --groups, --summary and --list");
        job->view = option;
    }
}

static bool view_is_table(int view)
{
    return view == OPTION_SUMMARY || view == OPTION_LIST;
}

static void job_check(struct job *job)
{
    if (job->source && !job->view && job->tables.format_name)
        job->view = OPTION_LIST;
    if (!job->source && (!job->view || view_is_table(job->view)))
        cli_usage("give -e, -f or --count for a host list, or -t, -k or -T for a tree");
    if ((job->tables.format_name || job->tables.deflate) && !view_is_table(job->view))
        cli_usage("--to and -z go with --summary and --list");
    if ((job->separator || job->keep_order) && job->view != 'e')
        cli_usage("-S and --keep-order go with -e");
    if (job->leaves_each && job->source != 'k')
        cli_usage("-n goes with -k");
    if (job->source == 'k' && !job->leaves_each && !job->hosts_given)
        cli_usage("-k needs -n or hosts");
    if (job->root && job->source != 't' && job->source != 'k')
        cli_usage("--root goes with -t and -k");
    if (job->source == 'T' && (job->hosts_given || hostlist_count(job->excluded)))
        cli_usage("with -T, the hosts are the file's");
}

static void job_read(struct job *job, int argc, char **argv)
{
    static const struct option options[] = {{"expand", no_argument, NULL, 'e'},
                                            {"fold", no_argument, NULL, 'f'},
                                            {"count", no_argument, NULL, 'c'},
                                            {"separator", required_argument, NULL, 'S'},
                                            {"topology", required_argument, NULL, 'T'},
                                            {"shape", required_argument, NULL, 't'},
                                            {"fanout", required_argument, NULL, 'k'},
                                            {"hostfile", required_argument, NULL, OPTION_HOSTFILE},
                                            {"group", required_argument, NULL, 'g'},
                                            {"all", no_argument, NULL, 'a'},
                                            {"groups", no_argument, NULL, OPTION_GROUPS},
                                            {"keep-order", no_argument, NULL, OPTION_KEEP_ORDER},
                                            {"root", required_argument, NULL, OPTION_ROOT},
                                            {"summary", no_argument, NULL, OPTION_SUMMARY},
                                            {"list", no_argument, NULL, OPTION_LIST},
                                            OUTPUT_OPTIONS,
                                            {0}};
    for (int option;
         (option = cli_option(argc, argv, "efS:g:aw:x:t:k:T:n:" OUTPUT_LETTERS, options)) != -1;)
        if (!tables_option(&job->tables, option))
            option_take(job, option);
    for (; optind < argc; optind++)
        hosts_take(job, strcmp(argv[optind], "-") == 0 ? OPTION_HOSTFILE : 'w', argv[optind]);
    job_check(job);
    if (!job->hosts_given && job->source)
        hostlist_append(job->hosts, span_of("localhost"));
    else if (!job->hosts_given && job->view != OPTION_GROUPS)
        hosts_take(job, OPTION_HOSTFILE, "-");
    selection_check_excluded(job->hosts, job->excluded);
    hostlist_remove(job->hosts, job->excluded);
}

static void tree_make(const struct job *job, struct shape *shape)
{
    if (job->source == 'T') {
        require(shape_read(shape, job->argument, &error));
        return;
    }
    size_t hosts = hostlist_count(job->hosts);
    if (hosts == 0)
        cli_usage("no hosts are left");
    if (job->source == 't')
        require(shape_from_spec(shape, job->argument, &error));
    else
        require(shape_from_fanout(shape, hosts * MAX(job->leaves_each, 1),
                                  (size_t)cli_integer("-k", job->argument, 0, HOSTS_MAX), &error));
    size_t used = shape_place(shape, job->root ? job->root : "localhost", job->hosts);
    if (used < hosts)
        cli_warn("the tree uses only the first %zu of the %zu hosts", used, hosts);
}

static void separator_put(const char *text, struct buffer *out)
{
    static const char letters[] = "nt0\\", bytes[] = "\n\t\0\\";
    for (; *text; text++) {
        const char *letter = text[0] == '\\' && text[1] ? strchr(letters, text[1]) : NULL;
        buffer_put(out, letter ? &bytes[letter - letters] : text, 1);
        text += letter != NULL;
    }
}

/* Names are sorted by folding them and expanding the result. */
static void names_expand(const struct job *job, struct buffer *out)
{
    struct hostlist *sorted = hostlist_new();
    if (!job->keep_order && hostlist_count(job->hosts)) {
        struct buffer folded = {0};
        hostlist_fold(job->hosts, &folded);
        require(hostlist_add(sorted, buffer_string(&folded), &error));
        buffer_free(&folded);
    }
    const struct hostlist *names = job->keep_order ? job->hosts : sorted;
    for (size_t i = 0; i < hostlist_count(names); i++) {
        if (i > 0)
            separator_put(job->separator ? job->separator : " ", out);
        hostlist_name(names, i, out);
    }
    hostlist_free(sorted);
}

/* Makes the job's hosts those of the tree's leaves, each once. */
static void leaves_gather(struct job *job, const struct shape *shape)
{
    hostlist_free(job->hosts);
    job->hosts = hostlist_new();
    struct buffer name = {0};
    for (size_t node = 0; node < shape->count; node++)
        if (shape_is_leaf(shape, node))
            hostlist_intern(job->hosts, hostlist_get(shape->hosts, node, &name));
    buffer_free(&name);
}

static int text_write(struct job *job, const struct shape *shape)
{
    struct buffer text = {0};
    if (job->view && job->source)
        leaves_gather(job, shape);
    if (job->view == 'e')
        names_expand(job, &text);
    else if (job->view == 'f')
        hostlist_fold(job->hosts, &text);
    else if (job->view == 'c')
        buffer_printf(&text, "%zu", hostlist_count(job->hosts));
    else if (job->view == OPTION_GROUPS)
        selection_put_group_names(&text);
    else
        shape_write(shape, &text);
    if (job->view && job->view != OPTION_GROUPS && text.length)
        buffer_put_u8(&text, '\n');
    const char *path = job->tables.output_path;
    int fd = outfile_open(path);
    if (io_write(fd, text.data, text.length) < 0)
        require(error_errno(&error, "%s", path ? path : "stdout"));
    outfile_commit(fd);
    buffer_free(&text);
    return cli_finish(STATUS_COMPLETE);
}

static struct builder *summary_build(const struct shape *shape)
{
    static const struct field fields[] = {{"nodes", COLUMN_INT},  {"leaves", COLUMN_INT},
                                          {"inner", COLUMN_INT},  {"depth", COLUMN_INT},
                                          {"fanout", COLUMN_INT}, {"cost", COLUMN_FLOAT}};
    struct builder *rows = builder_new(&(struct table){"summary", COUNT_OF(fields), fields});
    struct shape_size size = shape_measure(shape);
    const size_t counts[] = {shape->count, size.leaves, size.inner, size.depth, size.fanout};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        builder_int(rows, i, (int64_t)counts[i]);
    builder_float(rows, COUNT_OF(counts), (double)size.inner / (double)size.leaves);
    return rows;
}

static struct builder *nodes_build(const struct shape *shape)
{
    enum { NODE, PARENT, HOST, DEPTH, CHILDREN };
    static const struct field fields[] = {{"node", COLUMN_TEXT},
                                          {"parent", COLUMN_TEXT},
                                          {"host", COLUMN_TEXT},
                                          {"depth", COLUMN_INT},
                                          {"children", COLUMN_INT}};
    struct builder *rows = builder_new(&(struct table){"nodes", COUNT_OF(fields), fields});
    uint32_t *depths = shape_depths(shape), *children = shape_child_counts(shape);
    struct buffer label = {0}, parent = {0}, host = {0};
    for (size_t node = 0; node < shape->count; node++) {
        label.length = parent.length = 0;
        shape_label(shape, node, &label);
        shape_label(shape, shape->parents[node], &parent);
        builder_text(rows, NODE, buffer_span(&label));
        if (node == 0)
            builder_missing(rows, PARENT);
        else
            builder_text(rows, PARENT, buffer_span(&parent));
        builder_text(rows, HOST, hostlist_get(shape->hosts, node, &host));
        builder_int(rows, DEPTH, depths[node]);
        builder_int(rows, CHILDREN, children[node]);
    }
    buffer_free(&label);
    buffer_free(&parent);
    buffer_free(&host);
    free(depths);
    free(children);
    return rows;
}

static int table_write(struct job *job, const struct shape *shape)
{
    struct builder *rows = job->view == OPTION_LIST ? nodes_build(shape) : summary_build(shape);
    answer_write(&job->tables, rows);
    return tables_finish(&job->tables, STATUS_COMPLETE);
}

int main(int argc, char **argv)
{
    cli_start("tbon-topo", help);
    struct job job = {
        .hosts = hostlist_new(), .excluded = hostlist_new(), .tables.text_by_default = true};
    job_read(&job, argc, argv);
    struct shape shape = {0};
    if (job.source)
        tree_make(&job, &shape);
    int status = view_is_table(job.view) ? table_write(&job, &shape) : text_write(&job, &shape);
    shape_free(&shape);
    hostlist_free(job.hosts);
    hostlist_free(job.excluded);
    return status;
}
