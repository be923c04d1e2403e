package dev.resilience.internal.changes;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Setting;
import dev.resilience.core.spi.settings.Text;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Where run-time changes are kept.
 *
 * <p>While a key is listed in {@code skip}, it can be reset but not set. The key of a whole rule, such as
 * {@code http.rules.hot}, skips that rule.
 *
 * @param type memory, file or redis
 * @param path the file of the file store
 * @param skip comma-separated keys whose stored changes this instance ignores
 */
public record StoreSettings(
        @Setting("memory") Type type,
        @Nullable String path,
        @Nullable String skip) {
    public enum Type {
        MEMORY,
        FILE,
        REDIS
    }

    public StoreSettings {
        new Checks()
                .that(type != Type.FILE || path != null, "path is missing. Set it, such as data/changes.yml.")
                .done();
    }

    List<String> skipped() {
        return Stream.of(StringUtils.tokenizeToStringArray(skip == null ? "" : Text.fold(skip), ",;、 "))
                .map(KeyResolver::withoutPrefix)
                .toList();
    }
}
