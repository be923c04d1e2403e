package dev.resilience.core;

import java.util.ServiceLoader;

/** Finds the engine, so that the API does not depend on it. */
final class Providers {
    static final Resilience.Provider INSTANCE = ServiceLoader.load(
                    Resilience.Provider.class, Providers.class.getClassLoader())
            .findFirst()
            .orElseThrow(
                    () -> new IllegalStateException(
                            "The files in META-INF/services of resilience-core are missing. Keep them when you repackage the jar."));

    private Providers() {}
}
