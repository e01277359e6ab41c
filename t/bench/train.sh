#!/usr/bin/env bash
# Boosted trees beside LightGBM: whole processes from one CSV file, then accuracy, exported models,
# and the bytes into the root of a tree.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need mawk
bench_conda lightgbm scikit-learn

# table ROWS SEED: 28 normal features, and a class that depends on eight of them and on noise.
table() {
    bench_input train.csv "mawk 'BEGIN {
        srand($2)
        for (j = 0; j < 28; j++) printf \"f%d,\", j
        print \"y\"
        for (i = 0; i < $1; i++) {
            for (j = 0; j < 28; j++) printf \"%.5f,\", x[j] = sqrt(-2 * log(1 - rand())) * cos(6.2831853 * rand())
            print (x[0] * x[1] + sin(2 * x[2]) + x[3] ^ 2 / 2 - x[4] + (x[5] > 0) * x[6] - x[7] / 2 + 2 * rand() > 1.5)
        }
    }'"
}

cat > peer.py << 'END'
import io, subprocess, sys
import lightgbm, numpy

def settings(objective, classes=1):
    return dict(objective=objective, num_class=classes, max_depth=6, num_leaves=64, learning_rate=0.1,
                num_threads=2, verbose=-1)

def ours(command):
    return numpy.loadtxt(io.StringIO(subprocess.check_output(command, shell=True, text=True)),
                         delimiter=",", skiprows=1)

def compare(name, path, objective, folds):
    """Prints both cross-validated scores, and how far LightGBM's use of our model is from ours."""
    table = numpy.loadtxt(path, delimiter=",", skiprows=1)
    x, y = table[:, :-1], table[:, -1]
    fold, predicted = numpy.random.default_rng(1).permutation(len(y)) % folds, numpy.zeros(len(y))
    for k in range(folds):
        model = lightgbm.train(settings(objective, 10 if objective == "multiclass" else 1),
                               lightgbm.Dataset(x[fold != k], y[fold != k]), 100)
        p = model.predict(x[fold == k])
        predicted[fold == k] = p.argmax(1) if p.ndim > 1 else p > 0.5 if objective == "binary" else p
    theirs = 1 - ((predicted - y) ** 2).mean() / y.var() if objective == "regression" else (predicted == y).mean()
    score = ours(f"tbon-train --target y --folds {folds} -o model.rec {path} 2> log && "
                 "tbon-predict --export scores --to csv model.rec")[1]
    text = subprocess.check_output("tbon-predict --export lightgbm model.rec", shell=True, text=True)
    p = lightgbm.Booster(model_str=text).predict(x[:2000]).reshape(len(x[:2000]), -1)
    q = ours(f"head -n 2001 {path} | tbon-predict --classes --to csv model.rec")[:, -p.shape[1]:]
    print(name, score, theirs, abs(p - q).max())

if sys.argv[1] == "train":
    data = lightgbm.Dataset(sys.argv[2], params=dict(header=True, label_column="name:y", num_threads=2, verbose=-1))
    lightgbm.train(settings("binary"), data, 100).save_model("peer.txt")
else:
    from sklearn import datasets
    compare("synthetic", sys.argv[2], "binary", 2)
    for name, objective in ("digits", "multiclass"), ("breast_cancer", "binary"), ("diabetes", "regression"):
        x, y = getattr(datasets, "load_" + name)(return_X_y=True)
        numpy.savetxt("small.csv", numpy.c_[x, y], delimiter=",", comments="",
                      header=",".join([f"f{j}" for j in range(x.shape[1])] + ["y"]))
        compare(name, "small.csv", objective, 10)
END

rows=$(bench_size 1000000)
data=$(table "$rows" 1)
ours="tbon-train -j 2 --target y --objective classify -o model.rec ${data@Q}"
times=$(bench_in_turn "$ours" "$CONDA_PYTHON peer.py train ${data@Q}" 3)
bench_faster "$rows rows, 28 features, 100 trees" "${times% *}" LightGBM "${times#* }" 1.5
bench_value 'its memory' MB "$(bench_megabytes "$ours")" '<' 150

# This is not timed, and threads that spin make small models slow on a busy machine.
OMP_WAIT_POLICY=passive "$CONDA_PYTHON" peer.py compare "$data" > scores
while read -r name score theirs gap; do
    bench_ratio "$name, cross-validated accuracy or R squared" '' "$score" LightGBM "$theirs"
    bench_value "$name, its shortfall" '' "$(awk "BEGIN { print $theirs - $score }")" '<=' \
        "$([ "$name" = synthetic ] && echo 0.01 || echo 0.02)"
    bench_value "$name, LightGBM's predictions from our model differ by" '' "$gap" '<' 1e-6
done < scores

for leaves in 16 256; do
    for each in 2000 8000; do
        for ((rank = 0; rank < leaves; rank++)); do
            awk -v first=$((rank * 3000 % (rows - each + 1))) -v count="$each" \
                'NR == 1 || NR > first + 1 { print; if (count-- == 0) exit }' "$data" > "shard.$rank"
        done
        # shellcheck disable=SC2016
        tbon-spawn -n "$leaves" -k 4 --stats stats.csv --loop -r tbon-train -- \
            'tbon-train -j 1 --target y --objective classify --trees 2 shard.$TBON_RANK' > rounds.rec
        bench_value "into the root for 2 trees, $leaves leaves of $each rows, fan-out 4" MB \
            "$(tbon-cat -c bytes_in --limit 1 stats.csv | awk 'NR == 2 { print $1 / 1e6 }')"
    done
done
