package dev.resilience.internal.http;

import dev.resilience.core.Reason;
import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Setting;
import dev.resilience.core.spi.settings.Values;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings under {@code resilience.http}.
 *
 * <p>These apply before authentication: the {@code ip:} entries of the lists, the limits that need no user, everything
 * that depends on a tenant from a header, the timeout and load shedding. These apply after the application's last
 * filter: the {@code user:} entries, limits per user, everything that depends on a tenant from a claim or a resolver,
 * and canaries. So only the first group applies to a request that Spring Security answers itself, such as a form login.
 * An entry of {@code allow} exempts a caller from the moment that the caller is known.
 *
 * <p>A claim is read from a JWT, an OIDC user or an introspected token. A peer's timeout of 0 or less is answered with
 * 504 at once, and no limit is charged. A gateway belongs in both lists of trusted machines.
 *
 * @param status another HTTP status for a reason, such as {@code overloaded: 503}
 * @param tenant header:name or claim:name: where the tenant's id comes from
 * @param trustedProxies the machines that may state the client's address
 * @param trustedPeers the machines that may state a deadline, a priority or a tenant header
 * @param propagateTo patterns of the hosts that are sent our deadline and priority
 * @param deny the callers that get 403
 * @param allow the callers that are exempt from the rules' rate limits
 */
public record HttpSettings(
        @Setting(fixed = true) Map<String, Integer> status,
        @Setting(fixed = true) @Nullable TenantSource tenant,
        @Setting(fixed = true) IpRanges trustedProxies,
        @Setting(fixed = true) IpRanges trustedPeers,
        @Setting(fixed = true) StringList propagateTo,
        CallerList deny,
        CallerList allow) {
    public HttpSettings {
        List<String> reasons = Stream.of(Reason.values()).map(Values::format).toList();
        Checks checks = new Checks();
        status.forEach((reason, code) -> checks.that(
                        reasons.stream().anyMatch(known -> Names.same(known, reason.replace(".", ""))),
                        "status." + reason + ": there is no such reason." + Names.suggest(reason, reasons))
                .that(
                        code >= 400 && code <= 599,
                        "status." + reason + " is " + code + ". It must be from 400 to 599."));
        checks.that(
                        tenant == null || !tenant.header() || !trustedPeers.isEmpty(),
                        "the tenant comes from a header, which any client can write. List the machines that may set it in trusted-peers, or use claim:<name>.")
                .that(
                        !deny.usesHeadersOrCookies() && !allow.usesHeadersOrCookies(),
                        "deny and allow take ip:, user: and tenant: entries only. A caller can write any header or cookie.")
                .done();
    }

    public int statusOf(Reason reason) {
        return status.entrySet().stream()
                .filter(each -> Names.same(each.getKey().replace(".", ""), reason.name()))
                .mapToInt(Map.Entry::getValue)
                .findFirst()
                .orElse(reason.status());
    }
}
