package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Text;
import java.util.List;

/**
 * One property under {@code resilience}.
 *
 * @param path the elements after {@code resilience}, without the index of a list's item
 * @param item whether it is an item of a list
 * @param fromVariable whether it is an environment variable, in which a dash may have become a separator
 */
record Property(List<String> path, SettingValue value, boolean item, boolean fromVariable) {
    /** Whether it belongs to a list of entries, which one source states as a whole. */
    boolean inTenants() {
        return path.size() > 2 && Names.same(path.get(0), "tenants");
    }

    boolean isTenantId() {
        return inTenants() && Names.same(key(2), "id");
    }

    Property with(String text) {
        return new Property(path, new SettingValue(text, value.origin()), item, fromVariable);
    }

    /** The elements from this one on, joined by dots. */
    String key(int from) {
        return key(from, path.size());
    }

    String key(int from, int to) {
        return String.join(".", path.subList(from, to));
    }

    String mistake(IllegalArgumentException wrong) {
        return Schema.mistake("resilience." + key(0), value, wrong);
    }

    /** Its key and place, for a message. */
    String where() {
        return "resilience." + Text.excerpt(key(0)) + " (" + value.origin() + ")";
    }
}
