package dev.resilience.internal.support;

import java.util.Set;
import java.util.stream.Stream;

/** Matches types and their subtypes by name, so that no class of an optional library has to be loaded. */
public final class TypeMatcher {

    private final ClassValue<Boolean> answers;

    public TypeMatcher(String... classNames) {
        Set<String> names = Set.of(classNames);
        this.answers = new ClassValue<>() {
            @Override
            protected Boolean computeValue(Class<?> type) {
                return names.contains(type.getName())
                        || (type.getSuperclass() != null && get(type.getSuperclass()))
                        || Stream.of(type.getInterfaces()).anyMatch(this::get);
            }
        };
    }

    public boolean matches(Class<?> type) {
        return answers.get(type);
    }

    public boolean matchesInstance(Object value) {
        return matches(value.getClass());
    }
}
