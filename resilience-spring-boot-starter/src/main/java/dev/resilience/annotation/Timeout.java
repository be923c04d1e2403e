package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Bounds the time of each attempt. A blocking method stays on the caller's thread and is interrupted. The settings are
 * under {@code resilience.timeouts.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Timeout {
    /** One name is one shared state. The default is the class and method in kebab case. */
    String name() default "";

    /** The same as {@link #duration}. */
    @AliasFor("duration")
    String value() default "";

    /** A time with its unit, such as {@code 500ms}. */
    @AliasFor("value")
    String duration() default "";

    /** Runs a blocking method on another thread, so that its caller is freed on time even if it ignores interrupts. */
    boolean detach() default false;
}
