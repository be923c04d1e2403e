package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Setting;
import org.jspecify.annotations.Nullable;

/**
 * One item of {@code resilience.tenants}.
 *
 * @param id the tenant's id, exactly as its header, claim or resolver gives it
 * @param tier which of a limit's tiers it gets
 * @param priority the highest rank that its requests have under overload
 */
public record TenantSettings(
        @Setting(required = "acme") String id,
        @Nullable String tier,
        @Nullable Priority priority) {
    public TenantSettings {
        tier = tier == null ? null : Names.squash(tier);
    }
}
