package dev.resilience.actuator;

import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.Checks;
import dev.resilience.core.settings.Durations;
import dev.resilience.core.settings.Stated;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Makes run-time changes, notes who made each and why, and undoes those that expire. */
public final class Changes implements AutoCloseable {
    private static final int LONGEST_NOTE = 200;

    private record Expiry(@Nullable Stated restores, Runnable cancel) {}

    private final TimeSource time;
    private final Map<Registry.Address, Expiry> expiries = new HashMap<>();

    public Changes(TimeSource time) {
        this.time = time;
    }

    /** All or nothing. A change that expires gives way to the last one that did not. */
    synchronized void apply(
            Tunable<?> owner,
            Map<String, String> values,
            @Nullable String who,
            @Nullable String reason,
            @Nullable String expiresIn) {
        Duration lifetime = expiresIn == null ? null : lifetime(expiresIn);
        String origin =
                "run-time change" + note(" by ", who) + note(", expiring after ", expiresIn) + note(": ", reason);
        Map<String, Stated> before = owner.changes();
        Map<String, Stated> set = new LinkedHashMap<>();
        values.forEach((setting, value) -> set.put(setting, new Stated(value, origin)));
        owner.change(set, List.of());
        set.forEach((setting, value) -> {
            Registry.Address address = new Registry.Address(owner, setting);
            Expiry replaced = expiries.remove(address);
            if (replaced != null) {
                replaced.cancel.run();
            }
            if (lifetime != null) {
                expiries.put(
                        address,
                        new Expiry(
                                replaced != null ? replaced.restores : before.get(setting),
                                time.schedule(lifetime.toNanos(), () -> time.execute(() -> expire(address, value)))));
            }
        });
    }

    private static Duration lifetime(String text) {
        try {
            Duration lifetime = Durations.parse(text);
            new Checks().positive("it", lifetime).done();
            return lifetime;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("expiresIn \"" + text + "\": " + e.getMessage(), e);
        }
    }

    private static String note(String lead, @Nullable String text) {
        return text == null
                ? ""
                : lead + StringUtils.truncate(text, LONGEST_NOTE).replaceAll("\\p{Cntrl}", " ");
    }

    private synchronized void expire(Registry.Address address, Stated value) {
        Expiry expiry =
                value.equals(address.owner().changes().get(address.setting())) ? expiries.remove(address) : null;
        if (expiry != null) {
            address.owner()
                    .change(
                            expiry.restores == null ? Map.of() : Map.of(address.setting(), expiry.restores),
                            List.of(address.setting()));
        }
    }

    @Override
    public synchronized void close() {
        expiries.values().forEach(expiry -> expiry.cancel.run());
    }
}
