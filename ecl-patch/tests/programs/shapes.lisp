;;;; A library that uses UIOP as it loads, and does not say so.

(defpackage #:shapes (:use #:cl #:uiop) (:export #:area #:square))
(in-package #:shapes)

(defclass square () ((side :initarg :side :reader side)))
(defparameter *power* (length (split-string "two words")))
(defmethod area ((shape square)) (expt (side shape) *power*))
