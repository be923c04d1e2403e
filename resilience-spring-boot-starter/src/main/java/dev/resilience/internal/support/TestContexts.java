package dev.resilience.internal.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.AnnotatedGenericBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.SimpleBeanDefinitionRegistry;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.AnnotationBeanNameGenerator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.MethodMetadata;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;
import org.springframework.stereotype.Component;
import org.springframework.util.ClassUtils;

/** Recognizes the contexts of an application's tests, which read all of its settings but may lack some of its beans. */
public final class TestContexts {
    private TestContexts() {}

    /** Spring's test framework adds beans of its own to each context that it loads. */
    public static boolean isTest(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanDefinitionNames())
                .anyMatch(name -> name.startsWith("org.springframework.test.context."));
    }

    /**
     * Whether this is a slice, which turns auto-configuration off, or a test that lacks the application's main class.
     */
    public static boolean isPartOfApplication(ConfigurableListableBeanFactory beans) {
        return !beans.getBean(Environment.class).getProperty("spring.boot.enableautoconfiguration", Boolean.class, true)
                || (isTest(beans) && mainClasses(beans).findAny().isEmpty());
    }

    private static Stream<Class<?>> mainClasses(ConfigurableListableBeanFactory beans) {
        return BeanClasses.in(beans).filter(TestContexts::isMainClass);
    }

    /** Whether a test has left out beans, so that the lack of one says nothing about the application. */
    public static boolean isPartialTest(ConfigurableListableBeanFactory beans) {
        return isTest(beans) && isPartOfApplication(beans);
    }

    /** Kotlin puts a file's {@code main} function in a class of its own. */
    private static boolean isMainClass(Class<?> type) {
        return AnnotatedElementUtils.hasAnnotation(type, SpringBootConfiguration.class)
                && (ClassUtils.hasAtLeastOneMethodWithName(type, "main")
                        || ClassUtils.isPresent(type.getName() + "Kt", type.getClassLoader()));
    }

    /** Whether this is a test that lacks a bean of this name, though the application itself may have one. */
    public static boolean leavesOut(String bean, ConfigurableListableBeanFactory beans) {
        return !beans.containsBean(bean)
                && isTest(beans)
                && (isPartOfApplication(beans)
                        || applicationClasses(beans).stream().anyMatch(type -> defines(type, bean)));
    }

    private static boolean defines(AnnotationMetadata type, String bean) {
        return type.isAnnotated(Component.class.getName())
                && (AnnotationBeanNameGenerator.INSTANCE
                                .generateBeanName(
                                        new AnnotatedGenericBeanDefinition(type), new SimpleBeanDefinitionRegistry())
                                .equals(bean)
                        || type.getAnnotatedMethods(Bean.class.getName()).stream()
                                .anyMatch(method -> namesOf(method).contains(bean)));
    }

    private static List<String> namesOf(MethodMetadata factory) {
        String[] stated = factory.getAnnotations().get(Bean.class).getStringArray("name");
        return stated.length > 0 ? List.of(stated) : List.of(factory.getMethodName());
    }

    /** The classes in the application's packages, whether or not they are beans. */
    public static List<AnnotationMetadata> applicationClasses(ConfigurableListableBeanFactory beans) {
        var resources = new PathMatchingResourcePatternResolver(beans.getBeanClassLoader());
        MetadataReaderFactory readers = new SimpleMetadataReaderFactory(resources);
        List<AnnotationMetadata> classes = new ArrayList<>();
        try {
            for (String root : applicationPackages(beans)) {
                for (Resource file : resources.getResources(
                        "classpath*:" + ClassUtils.convertClassNameToResourcePath(root) + "/**/*.class")) {
                    classes.add(readers.getMetadataReader(file).getAnnotationMetadata());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return classes;
    }

    /** The main class's own package, and those that it scans. */
    private static List<String> applicationPackages(ConfigurableListableBeanFactory beans) {
        Stream<String> scanned = mainClasses(beans)
                .flatMap(main -> MergedAnnotations.from(main).stream(ComponentScan.class))
                .flatMap(scan -> Stream.concat(
                        Stream.of(scan.getStringArray("basePackages")),
                        Stream.of(scan.getClassArray("basePackageClasses")).map(Class::getPackageName)));
        return Stream.concat(
                        AutoConfigurationPackages.has(beans)
                                ? AutoConfigurationPackages.get(beans).stream()
                                : Stream.empty(),
                        scanned)
                .distinct()
                .toList();
    }
}
