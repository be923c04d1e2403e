package dev.resilience.internal.methods;

import dev.resilience.internal.support.TestContexts;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * The value of a {@code fallback} setting: {@code method} or {@code bean#method}, optionally followed by {@code ()}.
 *
 * @param bean null for a method of the guarded bean itself
 */
record FallbackReference(@Nullable String bean, String method) {

    static FallbackReference parse(String text) {
        int hash = text.indexOf('#');
        String bean = text.substring(0, Math.max(0, hash)).strip();
        String method =
                text.substring(hash + 1).replaceFirst("\\(\\s*\\)\\s*$", "").strip();
        return new FallbackReference(bean.isEmpty() ? null : bean, method);
    }

    boolean isLeftOutOfTest(ConfigurableListableBeanFactory beans) {
        return bean != null && TestContexts.leavesOut(bean, beans);
    }
}
