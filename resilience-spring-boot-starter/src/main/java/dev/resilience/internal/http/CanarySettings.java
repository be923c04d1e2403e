package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.Percent;
import dev.resilience.core.spi.settings.Setting;
import org.jspecify.annotations.Nullable;

/**
 * The settings of {@code resilience.http.canaries.<name>}.
 *
 * @param path the patterns that it applies to
 * @param share how many of the callers are in it; 0% excludes everyone, even those in include
 * @param per user, tenant, ip or header:name: what always gets the same variant; by default the user, or the address
 *     where none is known
 * @param include the callers that are in it whatever the share
 */
public record CanarySettings(
        @Setting(value = "/**", fixed = true) PathPatterns path,
        @Nullable Percent share,
        @Setting(value = "user", fixed = true) Per per,
        CallerList include) {
    public CanarySettings {
        new Checks()
                .that(
                        per.source() != Per.Source.EXPRESSION && per.source() != Per.Source.ROUTE,
                        "a canary's per must be user, tenant, ip or header:<name>.")
                .done();
    }
}
