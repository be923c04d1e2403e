package dev.resilience.internal.failures;

import dev.resilience.core.spi.Causes;
import dev.resilience.internal.support.BeanClasses;
import java.lang.reflect.Method;
import java.security.CodeSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.ResponseStatus;

/** What the application's {@code @ExceptionHandler} methods say about the exceptions that they are dedicated to. */
public final class ExceptionHandlers {
    /** Where two handlers of one type disagree, the later constant wins. */
    private enum Meaning {
        CLIENT_ERROR,
        APPLICATION_ANSWER,
        FAILURE
    }

    /**
     * The part of a package name that tells who owns it. The four named prefixes are shared by many unrelated projects,
     * so one more segment counts there.
     */
    private static final Pattern OWNER =
            Pattern.compile("^((?:org\\.springframework|org\\.apache|io\\.github|com\\.github|[^.]+)\\.[^.]+)\\..*");

    /** A timeout or a drill's fault is a failure, whichever status the application answers it with. */
    private static final Pattern STARTER_PACKAGES = Pattern.compile("dev\\.resilience\\.(core|drills)");

    private final Map<Class<?>, Meaning> meanings = new HashMap<>();

    /** Reads the declared types of the beans, and creates none. */
    public ExceptionHandlers(ConfigurableListableBeanFactory beans) {
        BeanClasses.in(beans)
                .filter(type -> AnnotatedElementUtils.hasAnnotation(type, ControllerAdvice.class)
                        || AnnotatedElementUtils.hasAnnotation(type, Controller.class))
                .forEach(this::read);
    }

    private void read(Class<?> bean) {
        MethodIntrospector.MetadataLookup<ExceptionHandler> lookup =
                method -> AnnotatedElementUtils.findMergedAnnotation(method, ExceptionHandler.class);
        MethodIntrospector.selectMethods(bean, lookup)
                .forEach((method, handler) -> handledTypes(method, handler)
                        .filter(type -> !Causes.isCatchAll(type)
                                && !STARTER_PACKAGES
                                        .matcher(type.getPackageName())
                                        .matches())
                        .forEach(type -> meanings.merge(
                                type, meaning(bean, method, type), BinaryOperator.maxBy(Comparator.naturalOrder()))));
    }

    private static Stream<Class<?>> handledTypes(Method method, ExceptionHandler handler) {
        Class<?>[] types = handler.value().length > 0 ? handler.value() : method.getParameterTypes();
        return Stream.of(types).filter(Throwable.class::isAssignableFrom);
    }

    /** A declared 200 is treated like no status: the handler reports the outcome in the body. */
    private static Meaning meaning(Class<?> bean, Method method, Class<?> handled) {
        ResponseStatus status = AnnotatedElementUtils.findMergedAnnotation(method, ResponseStatus.class);
        if (status == null) {
            status = AnnotatedElementUtils.findMergedAnnotation(bean, ResponseStatus.class);
        }
        if (status != null && status.code().isError()) {
            return status.code().is4xxClientError() ? Meaning.CLIENT_ERROR : Meaning.FAILURE;
        }
        return haveSameAuthor(bean, handled) ? Meaning.APPLICATION_ANSWER : Meaning.FAILURE;
    }

    /** A jar that also contains Spring is a shaded jar, so being in it shows nothing about the author. */
    private static boolean haveSameAuthor(Class<?> bean, Class<?> exception) {
        CodeSource source = source(bean);
        return owner(bean).equals(owner(exception))
                || (source != null && source.equals(source(exception)) && !source.equals(source(Controller.class)));
    }

    private static @Nullable CodeSource source(Class<?> type) {
        return type.getProtectionDomain().getCodeSource();
    }

    private static String owner(Class<?> type) {
        return OWNER.matcher(type.getPackageName() + ".").replaceFirst("$1");
    }

    /** Whether the exception's handler states a 4xx status. */
    boolean statesClientError(Throwable error) {
        return meaningOf(error) == Meaning.CLIENT_ERROR;
    }

    /** Whether this is the usual {@code BizException}: the application's own, with no cause and no stated status. */
    boolean isApplicationAnswer(Throwable error) {
        return error.getCause() == null
                && meaningOf(error) == Meaning.APPLICATION_ANSWER
                && !HttpErrors.isServerError(error);
    }

    /** The names of the types for which {@link #isApplicationAnswer} can hold. */
    public Set<String> applicationAnswers() {
        return meanings.entrySet().stream()
                .filter(each -> each.getValue() == Meaning.APPLICATION_ANSWER)
                .map(each -> each.getKey().getName())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** As in Spring, the handler of the nearest superclass answers. */
    private Meaning meaningOf(Throwable error) {
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            Meaning meaning = meanings.get(type);
            if (meaning != null) {
                return meaning;
            }
        }
        return Meaning.FAILURE;
    }
}
