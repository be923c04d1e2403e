package dev.resilience.internal.methods;

import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.kotlin.Signatures;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads the annotations that apply to the methods of one class. For each kind, the nearest wins. */
final class Declarations {
    private static final Map<Class<? extends Annotation>, Kind> KINDS = Map.of(
            Degradable.class, Kind.FEATURE,
            Retry.class, Kind.RETRY,
            RateLimited.class, Kind.RATE_LIMIT,
            Bulkhead.class, Kind.BULKHEAD,
            CircuitBreaker.class, Kind.CIRCUIT_BREAKER,
            Timeout.class, Kind.TIMEOUT);

    /** @param unset the value that means "not set". The priority has none, because its default is P2 */
    private record Attribute(
            String name, String key, @Nullable Object unset) {
        /** In the order of their names. {@code value} is always an alias of another. */
        static List<Attribute> allOf(Class<?> annotation) {
            return Stream.of(annotation.getDeclaredMethods())
                    .filter(each -> Modifier.isAbstract(each.getModifiers())
                            && !each.getName().equals("value"))
                    .sorted(Comparator.comparing(Method::getName))
                    .map(each -> new Attribute(
                            each.getName(),
                            Names.kebab(each.getName()),
                            each.getName().equals("priority") ? null : each.getDefaultValue()))
                    .toList();
        }
    }

    private static final Map<Class<?>, List<Attribute>> ATTRIBUTES =
            KINDS.keySet().stream().collect(Collectors.toMap(annotation -> annotation, Attribute::allOf));

    private static final String FEIGN_CLIENT = "org.springframework.cloud.openfeign.FeignClient";

    private static final Pattern NOT_IN_NAMES = Pattern.compile("[^a-z0-9]+");

    /** Many beans share their supertypes, so each class is read once. An answer lives as long as its class. */
    private static final ClassValue<Boolean> HAS_GUARDS = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            if (type.getName().startsWith("java.")) {
                return false;
            }
            return hasGuards(type)
                    || Stream.of(ReflectionUtils.getDeclaredMethods(type)).anyMatch(Declarations::hasGuards)
                    || (type.getSuperclass() != null && get(type.getSuperclass()))
                    || Stream.of(type.getInterfaces()).anyMatch(this::get);
        }
    };

    private final Class<?> type;
    private final Environment environment;
    private final Consumer<String> mistakes;
    private final List<MergedAnnotation<Annotation>> onType;
    private final boolean handlersOnly;
    private final List<Class<?>> interfaces;

    /**
     * The Feign clients, with their supertypes, that name this class as their fallback. It does not inherit their
     * guards.
     */
    private final Set<Class<?>> notInherited;

    Declarations(Class<?> type, Environment environment, Consumer<String> mistakes) {
        this.type = type;
        this.environment = environment;
        this.mistakes = mistakes;
        this.interfaces =
                Types.hierarchy(type).distinct().filter(Class::isInterface).toList();
        this.notInherited = interfaces.stream()
                .filter(this::namesAsFallback)
                .flatMap(Types::hierarchy)
                .collect(Collectors.toSet());
        // A mock carries copies of its interface's annotations.
        this.onType = guardAnnotations(MergedAnnotations.from(type, SearchStrategy.TYPE_HIERARCHY)).stream()
                .filter(annotation -> !(Types.standsForInterfaces(type) && type.equals(annotation.getSource())))
                .toList();
        this.handlersOnly = !onType.isEmpty() && Controllers.hasHandlers(type);
    }

    private boolean namesAsFallback(Class<?> client) {
        return MergedAnnotations.from(client)
                .get(FEIGN_CLIENT)
                .getValue("fallback", Class.class)
                .filter(fallback -> fallback != void.class && ClassUtils.isAssignable(fallback, type))
                .isPresent();
    }

    private static List<MergedAnnotation<Annotation>> guardAnnotations(MergedAnnotations annotations) {
        return annotations.stream()
                .filter(annotation -> KINDS.containsKey(annotation.getType()))
                .toList();
    }

    /** A quick check, which lets most classes skip the search through each method's hierarchy. */
    static boolean anyIn(Class<?> type) {
        return HAS_GUARDS.get(type);
    }

    private static boolean hasGuards(AnnotatedElement element) {
        return element.getDeclaredAnnotations().length > 0
                && !guardAnnotations(MergedAnnotations.from(element)).isEmpty();
    }

    List<Declaration> of(Method method) {
        List<MergedAnnotation<Annotation>> candidates =
                new ArrayList<>(guardAnnotations(MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY)));
        otherDeclarations(method).forEach(other -> candidates.addAll(guardAnnotations(MergedAnnotations.from(other))));
        if (!onType.isEmpty() && isCovered(method) && !isFallback(method)) {
            onType.stream().filter(annotation -> reaches(annotation, method)).forEach(candidates::add);
        }
        Map<Class<?>, MergedAnnotation<Annotation>> nearest = new HashMap<>();
        return candidates.stream()
                .filter(annotation -> !notInherited.contains(declaringClass(annotation)))
                .filter(annotation -> {
                    MergedAnnotation<Annotation> first =
                            nearest.computeIfAbsent(annotation.getType(), absent -> annotation);
                    return Objects.equals(first.getSource(), annotation.getSource())
                            && (first.equals(annotation) || annotation.getType().equals(RateLimited.class));
                })
                .map(annotation -> declaration(annotation, method))
                .toList();
    }

    /**
     * The same method in interfaces that the bean has, but that the method's own class or interface does not extend.
     */
    private Stream<Method> otherDeclarations(Method method) {
        return interfaces.stream()
                .filter(each -> !each.isAssignableFrom(method.getDeclaringClass()))
                .flatMap(each -> Stream.of(ReflectionUtils.getDeclaredMethods(each))
                        .filter(other -> other.getDeclaringClass() == each))
                .filter(other -> other.getName().equals(method.getName())
                        && !other.isBridge()
                        && BeanMethods.mostSpecific(other, type).equals(method));
    }

    private boolean isCovered(Method method) {
        return BeanMethods.isBusinessMethod(method, type) && (!handlersOnly || Controllers.isHandler(method));
    }

    private boolean isFallback(Method method) {
        FallbackReference own = new FallbackReference(null, Signatures.name(method));
        return onType.stream()
                .map(annotation -> environment.resolvePlaceholders(annotation.getString("fallback")))
                .map(FallbackReference::parse)
                .anyMatch(own::equals);
    }

    /**
     * An interface's annotation covers its own methods and, where a framework implements it, those of the interfaces
     * that extend it. A class's covers all but the final ones that it inherits.
     */
    private boolean reaches(MergedAnnotation<Annotation> annotation, Method method) {
        Class<?> source = declaringClass(annotation);
        if (source.isInterface()) {
            Class<?> owner = Types.ownerOf(method, type);
            return (owner.isInterface() && source.isAssignableFrom(owner))
                    || Stream.of(source.getMethods())
                            .anyMatch(declared -> declared.getName().equals(method.getName())
                                    && BeanMethods.mostSpecific(declared, type).equals(method));
        }
        return !Modifier.isFinal(method.getModifiers()) || source.isAssignableFrom(method.getDeclaringClass());
    }

    private Declaration declaration(MergedAnnotation<Annotation> annotation, Method method) {
        String origin = "@" + annotation.getType().getSimpleName() + " on "
                + GuardedMethod.describe(displayClass(annotation, method), method);
        Map<String, SettingValue> attributes = new LinkedHashMap<>();
        for (Attribute attribute : Objects.requireNonNull(ATTRIBUTES.get(annotation.getType()))) {
            Object value = annotation.getValue(attribute.name).orElseThrow();
            if (!Objects.deepEquals(value, attribute.unset)) {
                SettingValue stated = SettingValue.of(value, origin);
                try {
                    attributes.put(
                            attribute.key,
                            new SettingValue(environment.resolveRequiredPlaceholders(stated.text()), origin));
                } catch (IllegalArgumentException e) {
                    mistakes.accept(Schema.mistake(attribute.name, stated, e));
                }
            }
        }
        SettingValue name = attributes.remove("name");
        return new Declaration(
                GuardKind.of(Objects.requireNonNull(KINDS.get(annotation.getType()))),
                name == null ? defaultName(annotation, method) : name.text(),
                name == null,
                attributes,
                annotation.getSource());
    }

    private String defaultName(MergedAnnotation<Annotation> annotation, Method method) {
        String words = Names.kebab(displayClass(annotation, method).getSimpleName() + "-" + Signatures.name(method)
                + overloadSuffix(annotation, method));
        return NOT_IN_NAMES.matcher(words).replaceAll(" ").strip().replace(' ', '-');
    }

    /** A guard on a whole class cannot name each overload, so their default names end in their parameter types. */
    private String overloadSuffix(MergedAnnotation<Annotation> annotation, Method method) {
        boolean overloaded = annotation.getSource() instanceof Class<?>
                && BeanMethods.of(type).stream()
                        .anyMatch(other -> Signatures.name(other).equals(Signatures.name(method))
                                && !other.equals(method)
                                && isCovered(other)
                                && reaches(annotation, other));
        return overloaded
                ? Signatures.parameterTypes(method)
                        .map(each -> "-" + each.getSimpleName().replace("[]", "Array"))
                        .collect(Collectors.joining())
                : "";
    }

    /** The type to use in names and messages: the bean's class or interface, unless that is a lambda or anonymous. */
    private Class<?> displayClass(MergedAnnotation<Annotation> annotation, Method method) {
        Class<?> owner = Types.ownerOf(method, type);
        return Types.hasSourceName(owner) ? owner : declaringClass(annotation);
    }

    private static Class<?> declaringClass(MergedAnnotation<Annotation> annotation) {
        Object source = Objects.requireNonNull(annotation.getSource());
        return source instanceof Method method ? method.getDeclaringClass() : (Class<?>) source;
    }
}
