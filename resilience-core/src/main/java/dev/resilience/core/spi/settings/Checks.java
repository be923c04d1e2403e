package dev.resilience.core.spi.settings;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers the mistakes in a record's values, so that all are reported together. */
public final class Checks {
    private final List<String> mistakes = new ArrayList<>();

    public Checks that(boolean holds, String otherwise) {
        if (!holds) {
            mistakes.add(otherwise);
        }
        return this;
    }

    public Checks atLeastOne(String setting, @Nullable Integer value) {
        return that(value == null || value >= 1, setting + " is " + value + ". It must be at least 1.");
    }

    public Checks positive(String setting, @Nullable Duration value) {
        return that(value == null || !value.isZero(), setting + " is 0. It must be longer than that.");
    }

    public void done() {
        if (!mistakes.isEmpty()) {
            throw new SettingsException(mistakes);
        }
    }
}
