#!/usr/bin/env bats
load common

@test "every fuzz target passes on the inputs that are kept for it" {
    for source in "$ROOT"/t/fuzz/*.c; do
        name=$(basename "$source" .c)
        [ "$name" = replay ] || "$TBON_BUILD/t/fuzz/$name" "$ROOT/t/fuzz/corpus/$name"/*
    done
}
