package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.settings.SettingsTree;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.util.ClassUtils;

/** Registers native-image hints for what the guards name as text: fallbacks, members in expressions, and exceptions. */
final class GuardedMethodHints implements BeanFactoryInitializationAotProcessor {
    @Override
    public BeanFactoryInitializationAotContribution processAheadOfTime(ConfigurableListableBeanFactory beans) {
        return (generation, code) ->
                register(beans, generation.getRuntimeHints().reflection());
    }

    static void register(ConfigurableListableBeanFactory beans, ReflectionHints hints) {
        ConfigurableEnvironment environment = beans.getBean(ConfigurableEnvironment.class);
        SettingsTree tree = new SettingsTree(environment);
        GuardedMethods methods = new GuardedMethods(environment, tree);
        for (String name : beans.getBeanNamesForType(Object.class, true, false)) {
            Stream.ofNullable(beans.getType(name, false)).forEach(methods::of);
        }
        tree.starter().businessErrors().forEach(hints::registerType);
        tree.entries().values().forEach(entry -> {
            registerExceptions(entry.settings(), hints);
            registerExceptions(tree.defaults(entry.kind()), hints);
        });
        for (GuardedMethod guarded : methods.takeUncompiled().stream()
                .flatMap(type -> type.declared.stream())
                .toList()) {
            registerMethods(guarded.type, hints);
            for (int i = Signatures.RESULT; i < guarded.parameterCount; i++) {
                Stream.ofNullable(Signatures.valueClass(guarded.method, i))
                        .forEach(valueClass -> registerMethods(valueClass.type(), hints));
            }
            for (Declaration declaration : guarded.declarations) {
                registerSettings(guarded, declaration.attributes(), beans, hints);
                registerSettings(guarded, tree.defaults(declaration.kind()), beans, hints);
                Stream.ofNullable(tree.entries().get(declaration.id()))
                        .forEach(entry -> registerSettings(guarded, entry.settings(), beans, hints));
            }
        }
    }

    private static void registerSettings(
            GuardedMethod guarded,
            Map<String, SettingValue> settings,
            ConfigurableListableBeanFactory beans,
            ReflectionHints hints) {
        registerExceptions(settings, hints);
        texts(settings, "fallback")
                .flatMap(reference ->
                        Stream.ofNullable(FallbackReference.parse(reference).bean()))
                .filter(beans::containsBean)
                .flatMap(bean -> Stream.ofNullable(beans.getType(bean, false)))
                .forEach(type -> registerMethods(ClassUtils.getUserClass(type), hints));
        texts(settings, "per", "cost", "stale-key")
                .filter(text -> text.contains("#"))
                .forEach(expression -> {
                    for (int i = 0; i < guarded.parameterCount; i++) {
                        registerReachable(guarded.parameterType(i), wordsOf(expression), new HashSet<>(), hints);
                    }
                });
        texts(settings, "fail-when")
                .forEach(expression ->
                        registerReachable(guarded.resultType(), wordsOf(expression), new HashSet<>(), hints));
    }

    private static List<String> wordsOf(String expression) {
        return List.of(expression.toLowerCase(Locale.ROOT).split("[^\\p{javaJavaIdentifierPart}]+"));
    }

    private static void registerExceptions(Map<String, SettingValue> settings, ReflectionHints hints) {
        texts(settings, "ignore", "fail-on", "retry-on")
                .forEach(text -> Values.exceptions(text).forEach(hints::registerType));
    }

    private static Stream<String> texts(Map<String, SettingValue> settings, String... keys) {
        return Stream.of(keys)
                .flatMap(key -> Stream.ofNullable(settings.get(key)))
                .map(SettingValue::text);
    }

    private static void registerMethods(Class<?> type, ReflectionHints hints) {
        Types.hierarchy(type).forEach(each -> hints.registerType(each, MemberCategory.INVOKE_DECLARED_METHODS));
    }

    /** Follows each member that one of an expression's words could name, and the elements of containers. */
    private static void registerReachable(
            ResolvableType from, List<String> words, Set<String> seen, ReflectionHints hints) {
        Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(from.toClass());
        if (type == Object.class || !seen.add(from.toString())) {
            return;
        }
        hints.registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
        registerReachable(from.getComponentType(), words, seen, hints);
        Stream.of(from.getGenerics()).forEach(element -> registerReachable(element, words, seen, hints));
        for (Method method : type.getMethods()) {
            String name = Signatures.name(method).toLowerCase(Locale.ROOT);
            if (words.contains(name) || words.contains(name.replaceFirst("^(get|is)", ""))) {
                registerReachable(ResolvableType.forMethodReturnType(method, type), words, seen, hints);
            }
        }
        for (Field field : type.getFields()) {
            if (words.contains(field.getName().toLowerCase(Locale.ROOT))) {
                hints.registerField(field);
                registerReachable(ResolvableType.forField(field), words, seen, hints);
            }
        }
    }
}
