package dev.resilience.internal.methods;

import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.settings.SettingsTree;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One guard on one method: an annotation, or a match of an entry's pointcut.
 *
 * @param attributes the attributes that the annotation sets, by setting key
 * @param source the method or type that carries the annotation, or null for a pointcut
 */
record Declaration(
        SettingsTree.Id id,
        String name,
        boolean namedByDefault,
        Map<String, SettingValue> attributes,
        @Nullable Object source) {
    Declaration(
            GuardKind kind,
            String name,
            boolean namedByDefault,
            Map<String, SettingValue> attributes,
            @Nullable Object source) {
        this(SettingsTree.Id.of(kind, name), name, namedByDefault, attributes, source);
    }

    GuardKind kind() {
        return id.kind();
    }

    /** Whether both come from one annotation, or from one entry's pointcut. Their default names may still differ. */
    boolean hasSameOrigin(Declaration other) {
        return kind().equals(other.kind())
                && Objects.equals(source, other.source)
                && (source != null || id().equals(other.id()));
    }

    boolean isSameGuard(Declaration other) {
        return id().equals(other.id()) || hasSameOrigin(other);
    }
}
