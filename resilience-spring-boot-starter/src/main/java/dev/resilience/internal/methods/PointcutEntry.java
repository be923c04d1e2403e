package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.settings.SettingsTree;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.aop.aspectj.AspectJExpressionPointcut;

/** An entry whose {@code pointcut} setting applies it to methods that carry no annotation. */
record PointcutEntry(SettingsTree.Entry entry, AspectJExpressionPointcut pointcut) {
    /** Guards are compiled once for each class and method, so a pointcut cannot depend on the bean or the arguments. */
    private static final Pattern PER_CALL = Pattern.compile("\\b(bean|args)\\s*\\(");

    static List<PointcutEntry> all(SettingsTree tree) {
        List<PointcutEntry> all = new ArrayList<>();
        for (SettingsTree.Entry entry : tree.entries().values()) {
            SettingValue expression = entry.settings().get("pointcut");
            if (expression != null) {
                try {
                    all.add(new PointcutEntry(entry, parse(expression.text())));
                } catch (IllegalArgumentException e) {
                    tree.report(Schema.mistake("resilience." + entry.key() + ".pointcut", expression, e));
                }
            }
        }
        return all;
    }

    private static AspectJExpressionPointcut parse(String expression) {
        if (PER_CALL.matcher(expression).find()) {
            throw new IllegalArgumentException("bean() and args() are not supported. Use execution() or within().");
        }
        AspectJExpressionPointcut pointcut = new AspectJExpressionPointcut();
        pointcut.setExpression(expression);
        try {
            pointcut.getPointcutExpression();
        } catch (RuntimeException e) {
            throw new IllegalArgumentException(
                    "write an AspectJ expression, such as execution(* com.shop.StockClient.*(..)). " + e.getMessage(),
                    e);
        }
        return pointcut;
    }

    boolean matches(Class<?> type) {
        return pointcut.matches(type);
    }

    /**
     * The methods that it applies to. If it matches any handlers of a controller, it applies only to those. Otherwise
     * it can select the controller's other methods.
     */
    Set<Method> methodsOf(Class<?> type) {
        Set<Method> matched = BeanMethods.of(type).stream()
                .filter(method -> BeanMethods.isBusinessMethod(method, type)
                        && !Modifier.isFinal(method.getModifiers())
                        && pointcut.matches(method, type))
                .collect(Collectors.toSet());
        Set<Method> handlers = matched.stream().filter(Controllers::isHandler).collect(Collectors.toSet());
        return !handlers.isEmpty() && Controllers.hasHandlers(type) ? handlers : matched;
    }

    Declaration declaration() {
        return new Declaration(entry.kind(), entry.name(), false, Map.of(), null);
    }
}
