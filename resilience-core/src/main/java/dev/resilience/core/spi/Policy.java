package dev.resilience.core.spi;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.settings.LiveSettings;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decides about a call. It never blocks and never runs the call: a driver does both. */
@FunctionalInterface
public interface Policy {
    /** Called before the work runs, from any thread. An exception reaches the caller, and counts against no breaker. */
    Decision acquire(Call call);

    /**
     * A policy's place in a plan.
     *
     * @param order a policy with a lower order wraps one with a higher order
     * @param owner the settings whose mode can switch the policy off, if any
     */
    record Placed(int order, Policy policy, @Nullable LiveSettings<?> owner) {
        /** The order of the policy that measures the work for automatic shedding. */
        public static final int METER = Integer.MAX_VALUE - 1;

        /** The order of a policy that directly wraps the work. */
        public static final int INNERMOST = Integer.MAX_VALUE;

        private static final int PLACES_PER_KIND = 100;

        /** A policy that no mode can switch off. */
        public Placed(int order, Policy policy) {
            this(order, policy, null);
        }

        /** A policy next to a built-in kind. That kind uses the offsets 0 to 9, and -1 is just outside them. */
        public Placed(Kind kind, int offset, Policy policy) {
            this(orderOf(kind) + offset, policy);
        }

        /** The order of a built-in kind's outermost policy. */
        public static int orderOf(Kind kind) {
            return kind.ordinal() * PLACES_PER_KIND;
        }

        /** The same place and owner, with a policy that wraps this one. */
        public Placed wrap(UnaryOperator<Policy> wrapper) {
            return new Placed(order, wrapper.apply(policy), owner);
        }

        /** The same policy and owner, at another place. */
        public Placed at(int otherOrder) {
            return new Placed(otherOrder, policy, owner);
        }
    }
}
