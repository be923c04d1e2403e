package dev.resilience.internal.changes;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds the setting that a key names. The <em>owner</em> of a setting is the {@link LiveSettings} that has it, such as a
 * guard. An owner's <em>stated</em> values are those from annotations and configuration.
 *
 * @param skipKeys from {@code resilience.store.skip}. They are treated as if their settings did not exist
 */
record KeyResolver(RuleCatalog catalog, List<String> skipKeys) {

    static String withoutPrefix(String typed) {
        return typed.strip().replaceFirst("^resilience\\.", "");
    }

    static String key(Engine.Address address) {
        return address.owner().key() + "." + address.setting();
    }

    /** Throws {@link IllegalArgumentException} unless the key names a setting that may change. */
    Engine.Address address(String key) {
        Engine.Address address = catalog.managed(key).map(catalog::address).orElseGet(() -> {
            Engine.Address typed = catalog.engine.address(key);
            return new Engine.Address(typed.owner(), typed.owner().changeable(typed.setting()));
        });
        if (skipKeys.stream()
                .anyMatch(each -> Names.same(each, key(address))
                        || Names.same(each, address.owner().key()))) {
            throw new IllegalArgumentException(key
                    + " is listed in resilience.store.skip. Until it is removed from that list, it can only be reset.");
        }
        return address;
    }

    Optional<Engine.Address> find(String key) {
        try {
            return Optional.of(address(key));
        } catch (IllegalArgumentException unknown) {
            return Optional.empty();
        }
    }

    /** The normalized value that a setting has with this change applied. */
    @Nullable
    String value(String key, Change change) {
        String value = change.value();
        try {
            Engine.Address address = address(key);
            SettingValue stated = address.owner()
                    .effective(value == null ? Map.of() : Map.of(address.setting(), new SettingValue(value, "")))
                    .get(address.setting());
            return stated == null ? null : stated.text();
        } catch (IllegalArgumentException unknownOrInvalid) {
            return value;
        }
    }
}
