package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Finds what one method's guards state to no effect, although each value is valid by itself. */
final class IneffectiveSettings {
    /** A setting, and the one without which it does nothing. */
    private static final List<Map.Entry<String, String>> NEEDS = List.of(
            Map.entry("slow-call-rate", "slow-call"),
            Map.entry("stale-scope", "stale"),
            Map.entry("stale-key", "stale"));

    private IneffectiveSettings() {}

    /** Defaults are meant for many methods, so that they do nothing for one of them is no mistake. */
    static List<String> in(
            BoundGuard guard, Map<String, SettingValue> stated, List<BoundGuard> all, SettingsTree tree) {
        List<String> mistakes = new ArrayList<>();
        for (Map.Entry<String, String> need : NEEDS) {
            if (guard.declaration().attributes().containsKey(need.getKey()) && !stated.containsKey(need.getValue())) {
                mistakes.add(need.getKey() + " has no effect without " + need.getValue() + ". State " + need.getValue()
                        + ", such as \"2s\", or remove " + need.getKey() + ".");
            }
        }
        Map<String, SettingValue> defaults = tree.defaults(guard.declaration().kind());
        for (var list : List.of(
                Map.entry("fail-on", guard.settings().failOn()),
                Map.entry("retry-on", guard.settings().retryOn()))) {
            if (!Objects.equals(stated.get(list.getKey()), defaults.get(list.getKey()))) {
                list.getValue().stream()
                        .filter(type -> isIgnored(type, all))
                        .forEach(type -> mistakes.add(list.getKey() + " names " + type.getSimpleName()
                                + ", but ignore covers it, and ignore wins for all of a method's guards."
                                + " Remove it from one of the two."));
            }
        }
        return mistakes;
    }

    private static boolean isIgnored(Class<?> type, List<BoundGuard> guards) {
        return guards.stream()
                .flatMap(guard -> guard.settings().ignore().stream())
                .anyMatch(ignored -> ignored.isAssignableFrom(type));
    }
}
