package dev.resilience.core.spi;

import java.util.ServiceLoader;
import java.util.stream.Stream;

/** Finds the implementations that this package must not depend on. */
final class Services {
    private Services() {}

    static <T> Stream<T> all(Class<T> service) {
        return ServiceLoader.load(service, Services.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get);
    }

    static <T> T one(Class<T> service) {
        return all(service)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("META-INF/services/" + service.getName()
                        + " is missing. Keep it when you repackage resilience-core."));
    }
}
