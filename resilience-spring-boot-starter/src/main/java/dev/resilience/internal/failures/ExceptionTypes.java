package dev.resilience.internal.failures;

import java.util.Set;

/** Exception types of optional libraries, known by name so that none has to be loaded. */
final class ExceptionTypes {
    private final Set<String> names;

    ExceptionTypes(String... names) {
        this.names = Set.of(names);
    }

    /** Whether the exception is of one of these types, or of a subtype. */
    boolean include(Throwable error) {
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            if (names.contains(type.getName())) {
                return true;
            }
        }
        return false;
    }
}
