package dev.resilience.internal.settings;

import java.util.regex.Pattern;

/** The quotes that a .properties or env file keeps around a value, and the typographic quotes that even YAML keeps. */
public final class Quotes {

    private static final Pattern QUOTED = Pattern.compile("^\\s*[\"“]([^\"“”]*)[\"”]\\s*$");

    private Quotes() {}

    public static String strip(String value) {
        return QUOTED.matcher(value).replaceFirst("$1");
    }
}
