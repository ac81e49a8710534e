;;;; pipeline.lsp - the passes in their order, and all that ECL's C compiler calls of ours
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE-COMPILER")

;;; A pass is the function of that name, in a file of passes/. One of the stage :FORM maps each compound form to a form,
;;; before ECL reads it. One of the stage :TREE maps the tree of each top-level form to a tree, before ECL writes its C.
;;; Then come the passes that it must follow, each with the reason.
(defparameter *pipeline*
  '((next-method :form)
    (primitives :form)
    (keywords :form)
    (exits :form)
    (declared-extents :form)
    (checks :tree)
    (survey :tree (checks "which drops the code that is never written"))
    (c-names :tree (survey "which finds the methods"))
    (constant-functions :tree (survey "which finds the methods"))
    (escapes :tree (survey "which finds the code that runs once"))
    (stack :tree (escapes "which finds what is contained"))
    (unbox :tree (survey "which finds the methods and the loops") (escapes "which knows only ECL's own nodes")
           (c-names "whose names it extends"))
    (inline-methods :tree (unbox "which makes the entry points"))
    (boxes :tree (unbox "whose boxes it explains"))
    (sites :tree (boxes "which knows only ECL's own calls") (inline-methods "which goes by the names of calls"))
    (infer :tree (unbox "which takes some variables for itself") (sites "whose nodes it must note too"))
    (words :tree (infer "which finds the ranges"))
    (open-code :tree (words "which tells it the C types of variables") (sites "whose calls come first for the budget"))))

(defvar *skipped-passes* '() "The names of those that are switched off, in any package, or T for all.")
(defvar *dumped-passes* '() "Likewise for those whose results are printed to *TRACE-OUTPUT*.")

(loop for (name stage . earlier) in *pipeline*
      do (assert (and (fboundp name) (member stage '(:form :tree))) () "The pass ~A has no function, or no stage." name)
         (loop for (other reason) in earlier
               do (assert (member other names) () "The pass ~A must follow ~A, ~A." name other reason))
      collect name into names)

(defun named-p (name names)
  (or (eq names t) (and names (member name names :test #'string-equal))))

(defun active-p (name)
  "A cross-build may compile for an ECL without the patch. Where boxing a float can signal, the boxes stay."
  (and (not (named-p name *skipped-passes*))
       (member :gfcache *features*)
       (or (not (eq name 'unbox)) (member :ieee-floating-point *features*))))

;;; The hooks. diffs/compiler.diff has their calls.

(defun open-notes ()
  (unless c::*gfcache-notes*
    (setf c::*gfcache-notes* (make-hash-table :test 'eq))))

(defun c::gfcache-rewrite-form (form)
  (open-notes)
  (loop for (name stage) in *pipeline*
        while (and (eq stage :form) (consp form))
        do (let ((new (funcall name form)))
             (when (and (not (eq new form)) (active-p name))
               (when (named-p name *dumped-passes*)
                 (dump name new))
               (setq form new))))
  form)

(defun c::gfcache-begin-file (&aux (trees (list c::*make-forms* c::*top-level-forms*)) (*function* nil) (*in-loop* nil))
  (dolist (name (append (and (listp *skipped-passes*) *skipped-passes*) (and (listp *dumped-passes*) *dumped-passes*)))
    (assert (assoc name *pipeline* :test #'string-equal) () "There is no pass ~A. There are ~{~A~^, ~}."
            name (mapcar #'first *pipeline*)))
  (open-notes)
  (define-words)
  (loop for (name stage) in *pipeline*
        when (and (eq stage :tree) (active-p name))
          do (map-nodes (fdefinition name) trees)
             (when (named-p name *dumped-passes*)
               (dump name trees)))
  ;; The macros of the user's own C must not reach the header.
  (when (member :gfcache *features*)
    (header-line "#include <ecl/gfcache-floats.h>")
    (header-line "#include <ecl/gfcache-words.h>")
    (header-line "#include <ecl/gfcache-objects.h>")
    (write-entry-points)))

(defun c::gfcache-end-file ()
  (when (member :gfcache *features*)
    (write-sites)
    (write-cold-functions)))

(defun c::gfcache-wt-env (fun)
  "Returns true if FUN has the thread's environment after this. An unboxed entry point is given it."
  (write-parameter-places fun)
  (or (note fun :entry-point) (write-cold-env fun)))

(defun c::gfcache-wt-rest (var place keys-p others-p keywords c-name)
  "Returns true if it has written how the list VAR is made."
  (and var (write-rest-list var place keys-p others-p keywords c-name)))

(defun c::gfcache-wt-cell (var loc)
  "Returns true if it has bound the closed-over VAR to LOC."
  (write-cell var loc))

(defun c::gfcache-wt-function (fun)
  "Returns true if it has written the C that gives FUN as an object."
  (write-function fun))

(defun c::gfcache-host-type (node)
  "That in which NODE gives its value as an argument, or NIL for ECL to choose."
  (and (get (c1form-name node) 'call) :object))
