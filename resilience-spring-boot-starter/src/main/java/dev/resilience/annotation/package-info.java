/**
 * The annotations that guard the methods of Spring beans.
 *
 * <p>They can be placed on methods, classes and interfaces, and can be used in composed annotations. For each
 * annotation type, the one nearest to the method applies. A guard acts only on calls that come through the bean's
 * proxy. The guards always wrap a call in this order, outermost first: {@link Degradable}, {@link Retry},
 * {@link RateLimited}, {@link Bulkhead}, {@link CircuitBreaker}, {@link Timeout}.
 *
 * <p>Each attribute except {@code name} is also a setting, and the setting overrides the attribute. An empty string, an
 * empty array or {@code Integer.MIN_VALUE} means that the attribute is not set. Its value then comes from
 * {@code resilience.defaults}, or else is the default that the attribute describes. Text attributes can contain
 * property placeholders. An invalid value stops start-up.
 *
 * <p>A duration needs a unit, as in {@code 500ms}, {@code 2s} or {@code 10m}. It cannot be negative or longer than 3650
 * days. A name consists of letters, digits and dashes. Names match without regard to case and dashes.
 *
 * <h2>Names</h2>
 *
 * <p>Letters of any script are allowed, and full-width forms match their plain forms. Start-up stops if two places that
 * use a name disagree on a setting, or if two default names collide, as those of annotated overloads do.
 *
 * <p>Some attributes belong to the method and not to the name: {@code fallback}, the stale settings, {@code writes},
 * {@code idempotent}, {@code ignore}, {@code failOn}, {@code retryOn} and the expressions. Of these, {@code fallback},
 * {@code ignore}, {@code failOn} and {@code failWhen} apply to all guards of the method. An attribute that can have no
 * effect stops start-up. But a list from {@code resilience.defaults} may name a type that the method's
 * {@code ignore} covers.
 *
 * <h2>Annotations on a class or an interface</h2>
 *
 * <p>An annotation on a class covers every method that is not private or static. It leaves out the methods of
 * {@code Object}, lifecycle callbacks, its own fallback, and {@code @ExceptionHandler}, {@code @ModelAttribute} and
 * {@code @InitBinder} methods. On a controller it covers only the handler methods, so that a request passes the guard
 * once. Without a name, each method has its own guard, and the default names of overloads end in their parameter types,
 * as in {@code order-service-find-long}.
 *
 * <p>For a Spring Data repository, an HTTP service client, a MyBatis mapper or a Feign client, the bean's own interface
 * takes the place of the class. It inherits the annotations of the interfaces that it extends, and gives the default
 * names, such as {@code order-repository-count}. So two repositories with one base interface have separate guards. A
 * fallback can be a default or private method. The class in {@code @FeignClient(fallback = ...)} inherits none of that
 * client's guards.
 *
 * <h2>Pointcuts</h2>
 *
 * <p>The setting {@code pointcut} adds a guard to methods that you cannot annotate, in addition to their guards of
 * other names. It is matched once for each class and method, so {@code bean()} and {@code args()} are not allowed. It
 * leaves out final methods, and those that an annotation on the class would leave out. In a controller it covers the
 * handlers that it matches or, if there are none, the other methods that it matches.
 *
 * <h2>Methods that no guard can reach</h2>
 *
 * <p>Both JDK and CGLIB proxies work. Start-up stops in the following cases. All but the first are found when the bean
 * is created, so a lazy bean fails only then. A test's mock in the place of a bean has no guards.
 *
 * <ul>
 *   <li>The method is private, static, final, or package-private in another package, or its class is final. Change the
 *       modifier.
 *   <li>A post-processor needs the bean before Spring can make proxies, as Shiro's does through a realm. Inject the
 *       bean there with {@code @Lazy} or an {@code ObjectProvider}.
 *   <li>The bean is an aspect or a post-processor. Move the method to an ordinary bean.
 *   <li>The object was given to {@code registerSingleton}, or is the target of your own proxy. Make it a bean.
 *   <li>The bean has a JDK proxy, and no interface declares the method. Declare it in one, or set
 *       {@code spring.aop.proxy-target-class=true}.
 * </ul>
 *
 * <h2>Asynchronous results</h2>
 *
 * <p>The body of a method that returns a {@code Mono} or a {@code Flux} runs at each subscription. If asynchronous work
 * is wrapped in another type, as in {@code ResponseEntity<StreamingResponseBody>} or
 * {@code Mono<ResponseEntity<Flux<T>>>}, the method is guarded as the outer type. {@link Bulkhead} stops start-up
 * there, because the inner work would outlive its slot. An {@code InputStream}, a {@code Stream} and a {@code Resource}
 * are plain values.
 *
 * <p>Under WebFlux, a guarded method that returns no publisher cannot read the subscriber's context. If there is such a
 * method, the starter turns on Reactor's automatic context propagation, so that the method still knows its request and
 * user.
 */
@NullMarked
package dev.resilience.annotation;

import org.jspecify.annotations.NullMarked;
