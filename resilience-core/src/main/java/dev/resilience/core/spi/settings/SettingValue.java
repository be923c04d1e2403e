package dev.resilience.core.spi.settings;

import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/** A setting's value as it was written, and its origin: a file and line, an annotation, or a run-time change. */
public record SettingValue(String text, String origin) {
    /** Accepts what code would pass: text, a number, a duration, an enum, a class, or several classes. */
    public static SettingValue of(Object value, String origin) {
        return new SettingValue(text(value), origin);
    }

    private static String text(Object value) {
        if (value instanceof Object[] array) {
            return text(List.of(array));
        }
        if (value instanceof Collection<?> values) {
            return values.stream().map(SettingValue::text).collect(Collectors.joining(","));
        }
        return value instanceof Class<?> type ? type.getName() : value.toString();
    }
}
