package dev.resilience.internal.http;

import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.settings.Per;

/**
 * Rejects HTTP settings that need a user or a tenant when the application cannot identify one. An entry that can never
 * match would make an operator think that a caller is blocked.
 *
 * @param enabled false if no request is ever served, as in a worker that shares its settings with a web service
 */
record CallerChecks(Host host, boolean enabled) {
    void checkList(String key, CallerList callers) {
        if (enabled && callers.namesTenants() && !host.knowsTenants()) {
            throw new IllegalArgumentException(key + " names a tenant, but " + unknown("tenants"));
        }
        if (enabled && callers.namesUsers() && !host.knowsUsers()) {
            throw new IllegalArgumentException(key + " names a user, but " + unknown("users"));
        }
    }

    void checkPer(Per per) {
        if (enabled) {
            Keys.checkKnown(per, host);
        }
    }

    void checkKnowsTenants() {
        if (enabled && !host.knowsTenants()) {
            throw new IllegalArgumentException(unknown("tenants"));
        }
    }

    private String unknown(String callers) {
        return "this application has no way to know its " + callers + ". " + host.adviceOnCallers();
    }
}
