package dev.resilience.internal.http;

import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A guard's normalized settings, as they are or as they would be after a change. */
public record GuardValues(String key, Map<String, SettingValue> values) {
    static GuardValues of(NamedGuard<?> limit) {
        return new GuardValues(limit.key(), limit.effective());
    }

    String text(String setting) {
        SettingValue value = values.get(setting);
        return value == null ? "" : value.text();
    }

    public @Nullable Per per() {
        return text("per").isEmpty() ? null : Per.valueOf(text("per"));
    }

    boolean isPer(Per.Source source) {
        Per per = per();
        return per != null && per.source() == source;
    }

    /** A limit per user counts anonymous callers by their address. */
    boolean countsAddresses() {
        return isPer(Per.Source.IP) || isPer(Per.Source.USER);
    }

    boolean needsTenant() {
        return isPer(Per.Source.TENANT) || values.keySet().stream().anyMatch(name -> name.startsWith("tiers."));
    }
}
