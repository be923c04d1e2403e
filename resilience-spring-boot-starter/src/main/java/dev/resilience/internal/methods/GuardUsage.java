package dev.resilience.internal.methods;

import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Every place that uses one name, and the layers of settings that follow from them. */
final class GuardUsage {
    record Use(GuardedMethod method, Declaration declaration) {}

    final GuardKind kind;
    final String name;
    final List<Use> uses = new ArrayList<>();

    GuardUsage(GuardKind kind, String name) {
        this.kind = kind;
        this.name = name;
    }

    private Schema<?> schema() {
        return kind.schema();
    }

    /** The shared settings of all annotations with this name. If several set one, the first is used. */
    Map<String, SettingValue> shared() {
        Map<String, SettingValue> shared = new LinkedHashMap<>();
        uses.forEach(use -> use.declaration.attributes().forEach((key, value) -> {
            if (!schema().key(key).perMethod()) {
                shared.putIfAbsent(key, value);
            }
        }));
        return shared;
    }

    /**
     * The shared settings that apply to every method. An expression is left out, as it reads one method's parameters.
     */
    Map<String, SettingValue> sharedWithoutExpressions() {
        Map<String, SettingValue> shared = shared();
        shared.entrySet().removeIf(each -> isExpression(each.getKey(), each.getValue()));
        return shared;
    }

    static boolean isExpression(String key, SettingValue value) {
        return key.equals("per") && value.text().contains("#");
    }

    List<String> disagreements() {
        if (uses.size() < 2) {
            return List.of();
        }
        List<String> found = new ArrayList<>();
        Map<String, SettingValue> shared = shared();
        Set<GuardedMethod> seen = new HashSet<>();
        Use first = uses.get(0);
        for (Use use : uses) {
            if (!seen.add(use.method)) {
                found.add(
                        use.method + ": it has two " + kind.key() + " named \"" + name + "\". Give each its own name.");
            } else if (use.declaration.namedByDefault()
                    && first.declaration.namedByDefault()
                    && !isSameMethod(use.method, first.method)) {
                found.add(first.method.owner().getName() + ": " + first.method + " and "
                        + use.method.owner().getName() + ": "
                        + use.method
                        + " both get the default name \"" + name + "\" among the " + kind.key()
                        + ". Give each a name: the same one to share state, or different ones to keep them separate.");
            } else {
                use.declaration.attributes().forEach((key, value) -> {
                    SettingValue other = shared.get(key);
                    if (other != null && differ(key, other, value)) {
                        found.add(kind.key() + "." + name + ": " + key + " is \"" + other.text() + "\" ("
                                + other.origin() + ") but \""
                                + value.text() + "\" (" + value.origin()
                                + "). Guards with the same name share their settings: give both the same value, or different names."
                                + (key.equals("priority") ? " A priority that is left out is P2." : ""));
                    }
                });
            }
        }
        return found;
    }

    /** One interface can have several generated classes. */
    private static boolean isSameMethod(GuardedMethod one, GuardedMethod other) {
        return one.method.equals(other.method) && one.owner().equals(other.owner());
    }

    private boolean differ(String key, SettingValue one, SettingValue other) {
        try {
            return !one.text().equals(other.text())
                    && !(isExpression(key, one) && isExpression(key, other))
                    && !schema().clean(key, one.text()).equals(schema().clean(key, other.text()));
        } catch (IllegalArgumentException e) {
            return false; // Binding reports the bad value.
        }
    }
}
