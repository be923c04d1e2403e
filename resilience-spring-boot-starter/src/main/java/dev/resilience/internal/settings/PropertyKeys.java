package dev.resilience.internal.settings;

import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Splits a property's key into a kind, a guard's name and a setting, even if it comes from an environment variable. */
final class PropertyKeys {

    private PropertyKeys() {}

    /**
     * A normalized key, which is equal for all spellings of one setting. An environment variable does not show where a
     * word ends, so dots are ignored, except the one after a guard's name: pay.max-backoff is not pay-max.backoff.
     */
    static String identity(Property property) {
        int nameAt = kindLength(property, 0);
        if (nameAt == 0 || property.path().size() <= nameAt + 1) {
            return Names.squash(String.join("", property.path()));
        }
        GuardKind kind = kindAt(property, 0, nameAt).orElseThrow();
        NameAndSetting parts = NameAndSetting.of(property, kind, nameAt);
        String setting = parts.setting;
        try {
            setting = kind.schema().canonical(setting);
        } catch (IllegalArgumentException unknown) {
            // An unknown setting is reported later, when the property is added.
        }
        return Names.squash(kind.key() + "." + parts.name + "." + setting);
    }

    /** Whether the last element of a key that begins with {@code resilience} is a map whose names are exact text. */
    static boolean endsInExactMap(List<String> elements) {
        if (elements.size() < 4) { // The root, a kind, a name and the map.
            return false;
        }
        Property head = new Property(elements.subList(1, elements.size()), new SettingValue("", ""), false, false);
        int nameAt = kindLength(head, 0);
        return nameAt > 0
                && head.path().size() > nameAt + 1
                && kindAt(head, 0, nameAt).orElseThrow().schema().keys().stream()
                        .anyMatch(key -> key.exactNames() && Names.same(key.name(), elements.get(elements.size() - 1)));
    }

    /** The rest of a key after its kind. */
    record NameAndSetting(String name, String setting) {
        static NameAndSetting of(Property property, GuardKind kind, int nameAt) {
            int settingAt = property.fromVariable() ? settingAt(property, kind, nameAt) : nameAt + 1;
            String setting = property.key(settingAt);
            return new NameAndSetting(
                    property.key(nameAt, settingAt).replace('.', '-'),
                    // In TIERS_GOLD_PLUS only the first separator is a dot.
                    property.fromVariable() && !property.hasExactName()
                            ? setting.replace('.', '-').replaceFirst("-", ".")
                            : setting);
        }
    }

    /** How many elements, starting at the given index, form the name of a kind. It is 0 if none do. */
    static int kindLength(Property property, int from) {
        for (int length = 1; length <= Math.min(2, property.path().size() - from); length++) {
            if (kindAt(property, from, length).isPresent()) {
                return length;
            }
        }
        return 0;
    }

    static Optional<GuardKind> kindAt(Property property, int from, int length) {
        return GuardKind.find(property.key(from, from + length).replace(".", ""));
    }

    /** In RATE_LIMITS_PER_USER_MAX_WAIT nothing marks where the name ends. The longest known setting is taken. */
    private static int settingAt(Property property, GuardKind kind, int nameAt) {
        return IntStream.range(nameAt + 1, property.path().size())
                .filter(at -> kind.schema().keys().stream()
                        .filter(key -> !key.exactNames() || property.hasExactName())
                        .anyMatch(key -> Names.same(
                                key.name(),
                                key.map()
                                        ? property.path().get(at)
                                        : property.key(at).replace(".", ""))))
                .findFirst()
                .orElse(nameAt + 1);
    }
}
