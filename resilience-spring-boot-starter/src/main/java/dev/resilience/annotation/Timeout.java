package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Limits the duration of each attempt. By default a blocking method stays on the caller's thread, and is interrupted
 * when its time is up. The settings are under {@code resilience.timeouts.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Timeout {
    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /** An alias for {@link #duration}. */
    @AliasFor("duration")
    String value() default "";

    /**
     * How long each attempt may take, such as {@code 500ms}. It must be above 0, and has no default: set it here or in
     * the settings.
     */
    @AliasFor("value")
    String duration() default "";

    /**
     * Whether a blocking method runs on another thread, so that its caller returns on time even if the method ignores
     * interrupts. The default is false. The setting {@code max-detached}, 200 by default, limits how many such calls
     * run at once.
     */
    boolean detach() default false;

    /**
     * The method's fallback, written as for {@link Degradable#fallback}. It serves for any failure or refusal of the
     * method, whichever guard causes it, and adds no priority and no switch. A method has at most one. By default there
     * is none.
     */
    String fallback() default "";
}
