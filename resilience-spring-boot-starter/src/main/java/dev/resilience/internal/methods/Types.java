package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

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

    /** Whether the class was generated to implement interfaces: a framework's JDK proxy, or a test's mock of one. */
    static boolean standsForInterfaces(Class<?> type) {
        return Proxy.isProxyClass(type) || (isMock(type) && type.getSuperclass() == Object.class);
    }

    static boolean isMock(Class<?> type) {
        return type.getName().contains("$MockitoMock$");
    }

    /**
     * The type through which the user knows a bean's method. For a generated class that is the first of its interfaces
     * to have the method, such as a repository, and not the base interface that declares it.
     */
    static Class<?> ownerOf(Method method, Class<?> type) {
        return standsForInterfaces(type)
                ? Stream.of(type.getInterfaces())
                        .filter(each -> ClassUtils.hasMethod(each, method)
                                || method.getDeclaringClass().isAssignableFrom(each))
                        .findFirst()
                        .orElse(method.getDeclaringClass())
                : type;
    }

    /** Whether its name appears in source code. That of a lambda or an anonymous class does not. */
    static boolean hasSourceName(Class<?> type) {
        return !type.isSynthetic() && !type.isAnonymousClass();
    }
}
