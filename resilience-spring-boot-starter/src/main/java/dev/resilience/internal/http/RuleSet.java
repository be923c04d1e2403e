package dev.resilience.internal.http;

import dev.resilience.core.spi.Policy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rules at one moment, with their guards. It is immutable, so a request uses one set from its start to its end.
 *
 * @param needsTenants whether any of their limits depends on the tenant
 * @param countsAddresses whether any of them tells callers apart by their address
 */
record RuleSet(List<Rule> rules, boolean needsTenants, boolean countsAddresses) {
    static final RuleSet EMPTY = new RuleSet(List.of(), false, false);

    /** A rate limit as rules apply it. */
    record Limit(List<Policy.Placed> policies, boolean needsLogin) {}

    record Rule(RuleSettings settings, RuleAdmission admission, List<Limit> limits, Policy.@Nullable Placed timeout) {}
}
