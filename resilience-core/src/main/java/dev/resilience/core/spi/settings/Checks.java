package dev.resilience.core.spi.settings;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the mistakes in a settings record's values, so that all are reported together. Not thread-safe. */
public final class Checks {
    private final List<String> mistakes = new ArrayList<>();

    /** Adds the message as a mistake unless the condition holds. */
    public Checks that(boolean condition, String message) {
        if (!condition) {
            mistakes.add(message);
        }
        return this;
    }

    /** Adds a mistake if the value is below 1. Null is accepted. */
    public Checks atLeastOne(String setting, @Nullable Integer value) {
        return that(value == null || value >= 1, setting + " is " + value + ". It must be at least 1.");
    }

    /** Adds a mistake if the duration is zero. Null is accepted. */
    public Checks positive(String setting, @Nullable Duration value) {
        return that(value == null || !value.isZero(), setting + " is 0. It must be longer than that.");
    }

    /** Throws a {@link SettingsException} with all the mistakes, if there are any. */
    public void done() {
        if (!mistakes.isEmpty()) {
            throw new SettingsException(mistakes);
        }
    }
}
