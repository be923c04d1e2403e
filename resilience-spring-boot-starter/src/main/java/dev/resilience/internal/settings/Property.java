package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Text;
import java.util.List;

/**
 * One property under {@code resilience}.
 *
 * @param path the elements of the key after {@code resilience}, without the index of a list item
 * @param item whether it is an item of a list
 * @param fromVariable whether it is an environment variable, in which a dash may have become a separator
 */
record Property(List<String> path, SettingValue value, boolean item, boolean fromVariable) {
    /** Whether it belongs to the list of tenants, which always comes from a single property source. */
    boolean inTenants() {
        return path.size() > 2 && Names.same(path.get(0), "tenants");
    }

    boolean isTenantId() {
        return inTenants() && Names.same(key(2), "id");
    }

    /** Whether its last element is exact text, which is kept in brackets. */
    boolean hasExactName() {
        return path.get(path.size() - 1).startsWith("[");
    }

    Property with(String text) {
        return new Property(path, new SettingValue(text, value.origin()), item, fromVariable);
    }

    /** The elements from this index on, joined by dots. */
    String key(int from) {
        return key(from, path.size());
    }

    String key(int from, int to) {
        return String.join(".", path.subList(from, to));
    }

    String mistake(IllegalArgumentException cause) {
        return Schema.mistake("resilience." + key(0), value, cause);
    }

    /** Its key and origin, for an error message. */
    String where() {
        return "resilience." + Text.excerpt(key(0)) + " (" + value.origin() + ")";
    }
}
