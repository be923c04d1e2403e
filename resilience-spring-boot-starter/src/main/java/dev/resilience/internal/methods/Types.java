package dev.resilience.internal.methods;

import java.lang.reflect.Proxy;
import java.util.stream.Stream;

/** Questions about a class that Spring's {@code ClassUtils} does not answer. */
final class Types {

    private Types() {}

    /** The type and all of its superclasses and interfaces. An interface can appear more than once. */
    static Stream<Class<?>> hierarchy(Class<?> type) {
        return Stream.concat(
                Stream.of(type),
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                        .flatMap(Types::hierarchy));
    }

    /** Whether its name appears in source code. That of a JDK proxy, a lambda or an anonymous class does not. */
    static boolean hasSourceName(Class<?> type) {
        return !Proxy.isProxyClass(type) && !type.isSynthetic() && !type.isAnonymousClass();
    }
}
