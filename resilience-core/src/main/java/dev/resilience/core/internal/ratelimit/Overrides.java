package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.Text;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Turns the keys of a limit's {@code overrides}, as people write them, into the keys that calls have. */
final class Overrides {
    private Overrides() {}

    /** Throws {@link IllegalArgumentException} if a key can match no call, or two spellings of one key disagree. */
    static Map<String, Rate> byKey(RateLimitSettings settings, Host host) {
        Map<String, Rate> rates = new HashMap<>();
        Map<String, String> spellings = new HashMap<>();
        settings.overrides().forEach((typed, rate) -> {
            Per per = settings.per();
            if (per == null) {
                throw new IllegalArgumentException("this limit has no keys. Set per, such as user or \"#productId\".");
            }
            String key = Objects.requireNonNull(Keys.text(keyOf(typed, per, host)));
            String other = spellings.put(key, typed);
            Rate otherRate = rates.put(key, rate);
            if (other != null && !rate.equals(otherRate)) {
                throw new IllegalArgumentException(
                        Text.quote(other) + " and " + Text.quote(typed) + " are the same key. Keep one spelling.");
            }
        });
        return rates;
    }

    /** A caller may be written as in an access list, with a prefix such as {@code user:}. */
    private static String keyOf(String typed, Per per, Host host) {
        return switch (per.source()) {
            case USER ->
                typed.startsWith(Keys.IP) ? Keys.IP + address(typed, host) : Keys.USER + without(Keys.USER, typed);
            case IP -> address(typed, host);
            case TENANT -> without("tenant:", typed);
            default -> typed;
        };
    }

    private static String address(String typed, Host host) {
        return host.addressKey(without(Keys.IP, typed));
    }

    private static String without(String prefix, String typed) {
        return typed.startsWith(prefix) ? typed.substring(prefix.length()) : typed;
    }
}
