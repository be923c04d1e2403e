package dev.resilience.core.spi.settings;

import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads one value of each type that a setting can have. Mistakes are {@link IllegalArgumentException}s. */
public final class Values {
    /** YAML turns a bare on or off into a boolean before we see it. */
    private static final Map<String, List<String>> SYNONYMS = Map.of(
            "true", List.of("on", "enforce"),
            "on", List.of("enforce"),
            "false", List.of("off", "none"),
            "off", List.of("none"));

    /** The maximum length of a value, except for a list in a file. Parsing a number takes quadratic time. */
    public static final int MAX_LENGTH = 16_000;

    /** Far longer than any real class name. Each dot in a name costs one more lookup. */
    private static final int MAX_CLASS_NAME_LENGTH = 500;

    private static final Pattern COUNT = Pattern.compile("-?(\\d{1,10}|\\d{1,3}([_,]\\d{3}){1,3})");
    private static final Pattern PRIORITY = Pattern.compile("P\\d");

    private Values() {}

    /**
     * Reads a value of the given type. A {@code List} holds exception classes. A type that is not built in must have a
     * static {@code valueOf(String)}. That gets the text without {@link Text#fold}, since only the type knows which
     * parts must stay exact. The text may be empty only if the type is iterable.
     */
    public static Object parse(Class<?> type, String typed) {
        String text = typed.strip();
        if (type == List.class) {
            return exceptions(text);
        }
        if (text.isEmpty() && !Iterable.class.isAssignableFrom(type)) {
            throw new IllegalArgumentException(
                    "the value is empty. In YAML a # starts a comment, so put an expression in quotes: \"#userId\".");
        }
        if (text.length() > MAX_LENGTH && !Iterable.class.isAssignableFrom(type)) {
            throw new IllegalArgumentException("a value has at most " + MAX_LENGTH + " characters.");
        }
        if (type == String.class) {
            return text;
        }
        if (type == int.class || type == Integer.class) {
            return count(text);
        }
        if (type == boolean.class) {
            return flag(text);
        }
        if (type == Duration.class) {
            return Durations.parse(text);
        }
        if (type.isEnum()) {
            return choice(type.getEnumConstants(), text);
        }
        try {
            return type.getMethod("valueOf", String.class).invoke(null, text);
        } catch (InvocationTargetException e) {
            throw new IllegalArgumentException(e.getTargetException().getMessage(), e);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The normalized text of a value. */
    public static String format(Object value) {
        if (value instanceof Enum<?> choice) {
            return PRIORITY.matcher(choice.name()).matches() ? choice.name() : Names.kebab(choice.name());
        }
        return value instanceof Duration duration
                ? Durations.format(duration)
                : SettingValue.of(value, "").text();
    }

    /** Reads an {@code int}, whose digits may be grouped by commas or underscores. */
    public static int count(String typed) {
        String text = Text.fold(typed).strip();
        if (COUNT.matcher(text).matches()) {
            long count = Long.parseLong(text.replace("_", "").replace(",", ""));
            if (count == (int) count) {
                return (int) count;
            }
        }
        throw new IllegalArgumentException("this must be a whole number, up to " + Integer.MAX_VALUE + ".");
    }

    private static boolean flag(String typed) {
        String text = Text.fold(typed).strip();
        if (!text.matches("(?i)true|yes|on|false|no|off")) {
            throw new IllegalArgumentException("this must be true or false.");
        }
        return text.matches("(?i)true|yes|on");
    }

    private static Object choice(Object[] choices, String text) {
        return Stream.concat(Stream.of(text), SYNONYMS.getOrDefault(Names.squash(text), List.of()).stream())
                .flatMap(word -> Stream.of(choices).filter(choice -> Names.same(choice.toString(), word)))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(Stream.of(choices)
                        .map(Values::format)
                        .collect(Collectors.joining(", ", "this must be one of: ", "."))));
    }

    /** Loads exception classes by their names, which are separated by commas, semicolons or spaces. */
    public static List<Class<? extends Throwable>> exceptions(String text) {
        return Stream.of(Text.fold(text).split("[,;、\\s]"))
                .filter(name -> !name.isEmpty())
                .<Class<? extends Throwable>>map(name -> exception(name, name))
                .toList();
    }

    private static Class<? extends Throwable> exception(String typed, String name) {
        try {
            return Class.forName(name, false, Thread.currentThread().getContextClassLoader())
                    .asSubclass(Throwable.class);
        } catch (ClassNotFoundException e) {
            if (name.contains(".")
                    && name.length() <= MAX_CLASS_NAME_LENGTH) { // A nested class may be written with dots.
                return exception(typed, name.replaceFirst("\\.([^.]*)$", "\\$$1"));
            }
            throw new IllegalArgumentException(
                    "there is no class " + Text.excerpt(typed) + ". Write its name with its package.", e);
        } catch (LinkageError e) {
            throw new IllegalArgumentException(Text.excerpt(typed) + " cannot be loaded: " + e, e);
        } catch (ClassCastException e) {
            throw new IllegalArgumentException(typed + " is not an exception.", e);
        }
    }
}
