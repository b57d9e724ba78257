#!/bin/sh
# run.sh BUILD SECONDS TARGET...: seeds each target with good files, and fuzzes it on one core.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd) evoke=$1/evoke work=$1/fuzz seconds=$2
shift 2

seed() {
    case $1 in
    pipeline) cp "$root"/pipelines/*.yaml . ;;
    model) cp "$root"/pipelines/models/*.yaml . ;;
    mat) find "$root/tests/reference/spm" -name '*.mat' -size -12k -exec cp {} . \; ;;
    case) cp "$root"/tests/fuzz/seeds/*.json . ;;
    npy)
        "$evoke" run tmaze -o run --set agents=1 --set task.trials=1 --set 'figures.formats=[]'
        find run -name '*.npy' -exec cp {} . \;
        rm -r run
        ;;
    updates)
        "$evoke" solve reversal-model --trials 1 -o solved.json
        cp "$root"/tests/fuzz/seeds/table* .
        ;;
    regions) cp "$root"/pipelines/circuits/*.yaml . ;;
    stored)
        "$evoke" run doors -o "$work/scratch/stored" --overwrite --set agents=1 --set task.trials=2 \
            --set 'figures.formats=[]' --set 'groups={all: {}}' --set 'keep=[epochs, traces]'
        for file in run.json runs.tsv agents.tsv epochs.tsv events.tsv lead_field.tsv; do
            cat "$work/scratch/stored/$file" && printf '\f'
        done >result
        ;;
    *) cp "$root/tests/fuzz/seeds/$1"* . ;;
    esac
}

failed=""
for target in "$@"; do
    mkdir -p "$work/corpus/$target" "$work/scratch"
    (cd "$work/corpus/$target" && seed "$target" 2>/dev/null)
    (cd "$work/scratch" && FUZZ_TARGET=$target OMP_NUM_THREADS=1 \
        ASAN_OPTIONS=allocator_may_return_null=1 "$work/readers" "$work/corpus/$target" \
        -max_total_time="$seconds" -timeout=20 -max_len=24000 -rss_limit_mb=4096 \
        -artifact_prefix="$work/$target-" </dev/null >"$work/$target.log" 2>&1) ||
        failed="$failed $target"
    echo "$target: $(grep -E '^Done|^SUMMARY' "$work/$target.log")"
done
[ -z "$failed" ] || { echo "See $work/TARGET.log for:$failed" >&2 && exit 1; }
