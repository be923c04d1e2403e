package dev.resilience.core.internal;

import dev.resilience.core.Kind;

/** Decides about a call. It never blocks and never runs the call: a driver does both. */
@FunctionalInterface
public interface Policy {
    Decision acquire(Call call);

    /** A policy's place in a plan. A lower order is further out. */
    record Placed(int order, Policy policy) {
        /** The place of what measures the work for automatic shedding. */
        public static final int METER = Integer.MAX_VALUE - 1;

        /** The place of a drill, which stands where the work does. */
        public static final int INNERMOST = Integer.MAX_VALUE;

        /** Leaves room for ten places within each kind. */
        public Placed(Kind kind, int within, Policy policy) {
            this(kind.ordinal() * 10 + within, policy);
        }
    }
}
