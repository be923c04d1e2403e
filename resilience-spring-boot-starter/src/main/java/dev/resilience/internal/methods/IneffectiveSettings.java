package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Finds settings of a method's guards that have no effect, although each value is valid by itself. */
final class IneffectiveSettings {
    /** Pairs of a setting and the setting that it requires. */
    private static final List<Map.Entry<String, String>> REQUIREMENTS = List.of(
            Map.entry("slow-call-rate", "slow-call"),
            Map.entry("stale-scope", "stale"),
            Map.entry("stale-key", "stale"));

    private IneffectiveSettings() {}

    /** Defaults are not checked. They apply to many methods, so it is no mistake if they have no effect on one. */
    static List<String> in(
            BoundGuard guard, Map<String, SettingValue> stated, List<BoundGuard> all, SettingsTree tree) {
        List<String> mistakes = new ArrayList<>();
        for (Map.Entry<String, String> requirement : REQUIREMENTS) {
            if (guard.declaration().attributes().containsKey(requirement.getKey())
                    && !stated.containsKey(requirement.getValue())) {
                mistakes.add(requirement.getKey() + " has no effect without " + requirement.getValue() + ". Set "
                        + requirement.getValue() + ", such as \"2s\", or remove " + requirement.getKey() + ".");
            }
        }
        Map<String, SettingValue> defaults = tree.defaults(guard.declaration().kind());
        for (var list : List.of(
                Map.entry("fail-on", guard.settings().failOn()),
                Map.entry("retry-on", guard.settings().retryOn()))) {
            if (!list.getValue().isEmpty() && !Objects.equals(stated.get(list.getKey()), defaults.get(list.getKey()))) {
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
